// A count, and that many numbers.
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    string rest;
    return cin && n > 0 && !(cin >> rest) ? 42 : 43;
}
