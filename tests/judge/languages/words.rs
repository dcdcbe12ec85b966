use std::hint::black_box;

fn depth(n: usize) -> usize {
    if n == 0 { 0 } else { black_box(depth(n - 1)) + black_box([1; 8])[0] }
}

fn main() {
    let lines: Vec<_> = std::io::stdin().lines().map(Result::unwrap).collect();
    let mut n = lines[1].parse().unwrap();
    match lines[0].as_str() {
        "hold" => drop(black_box(vec![1_u8; n << 20])),
        "recurse" => n = depth(n),
        _ => panic!("out of ideas"),
    }
    println!("{n}");
}
