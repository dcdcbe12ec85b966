#include <bits/stdc++.h>

int depth(int n) {
    volatile char frame[64] = {};
    return n ? depth(n - 1) + 1 + frame[0] : 0;
}

int main() {
    std::string word;
    int n;
    std::cin >> word >> n;
    static std::vector<std::vector<char>> held;
    if (word == "hold")
        for (int i = 0; i < n; i++) held.emplace_back(1 << 20, 1);
    if (word == "recurse") n = depth(n);
    if (word == "throw") throw std::runtime_error("out of ideas");
    std::cout << n << "\n";
}
