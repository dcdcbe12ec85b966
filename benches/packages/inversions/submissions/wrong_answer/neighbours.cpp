// It looks only at neighbours.
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    int pairs = 0;
    for (int i = 1; i < n; i++) pairs += a[i - 1] > a[i];
    cout << pairs << '\n';
}
