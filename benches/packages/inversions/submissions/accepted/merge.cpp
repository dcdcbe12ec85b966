// Merge sort from the bottom up, in O(n log n).
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    long long pairs = 0;
    for (int width = 1; width < n; width *= 2)
        for (int start = 0; start + width < n; start += 2 * width) {
            auto left = a.begin() + start, middle = left + width;
            auto end = a.begin() + min(n, start + 2 * width), larger = left;
            for (auto right = middle; right != end; right++) {
                while (larger != middle && *larger <= *right) larger++;
                pairs += middle - larger;
            }
            inplace_merge(left, middle, end);
        }
    cout << pairs << '\n';
}
