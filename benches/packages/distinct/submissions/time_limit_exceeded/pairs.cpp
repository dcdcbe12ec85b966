// It counts each number in the whole list, in O(n^2).
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    double different = 0;
    for (int x : a) different += 1.0 / count(a.begin(), a.end(), x);
    cout << llround(different) << '\n';
}
