using System;
using System.Collections.Generic;

class Words {
    static List<byte[]> held = new List<byte[]>();

    static int Depth(int n) {
        return n == 0 ? 0 : Depth(n - 1) + 1;
    }

    static void Main() {
        string word = Console.ReadLine();
        int n = int.Parse(Console.ReadLine());
        for (int i = 0; word == "hold" && i < n; i++) {
            held.Add(new byte[1 << 20]);
            for (int at = 0; at < 1 << 20; at += 4096) held[i][at] = 1;
        }
        if (word == "recurse") n = Depth(n);
        if (word == "throw") throw new Exception("out of ideas");
        Console.WriteLine(n);
    }
}
