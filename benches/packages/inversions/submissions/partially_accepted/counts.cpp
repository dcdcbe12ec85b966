// It counts each value, and fails on one above 100.
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    vector<int> seen(101);
    long long pairs = 0;
    for (int x : a) {
        seen.at(x)++;
        pairs += accumulate(seen.begin() + x + 1, seen.end(), 0LL);
    }
    cout << pairs << '\n';
}
