// It splits the list by each bit in turn, in O(30 n).
#include <algorithm>
#include <iostream>
#include <vector>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    long long pairs = 0;
    for (int bit = 29; bit >= 0; bit--) {
        for (int i = 0, ones = 0; i < n; i++) {
            if (i > 0 && a[i] >> (bit + 1) != a[i - 1] >> (bit + 1)) ones = 0;
            if (a[i] >> bit & 1) ones++;
            else pairs += ones;
        }
        stable_partition(a.begin(), a.end(), [&](int x) { return x >> bit & 1; });
    }
    cout << pairs << '\n';
}
