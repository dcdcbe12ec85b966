package school.week1;

public class Words {
    static int depth(int n) {
        return n == 0 ? 0 : depth(n - 1) + 1;
    }

    public static void main(String[] args) {
        var in = new java.util.Scanner(System.in);
        String word = in.next();
        int n = in.nextInt();
        var held = new java.util.ArrayList<byte[]>();
        if (word.equals("hold")) for (int i = 0; i < n; i++) held.add(new byte[1 << 20]);
        if (word.equals("recurse")) n = depth(n);
        if (word.equals("throw")) throw new RuntimeException("out of ideas");
        System.out.println(n);
    }
}
