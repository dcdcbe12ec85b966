// The right method, in arrays that are too small for the largest tests.
#include <assert.h>
#include <stdio.h>

enum { MOST = 1000 };
int count[MOST + 1], needs[MOST + 1][MOST], needed_by[MOST + 1], order[MOST];

int main(void) {
    int n;
    scanf("%d", &n);
    assert(n <= MOST);
    for (int club = 1; club <= n; club++) {
        scanf("%d", &count[club]);
        for (int i = 0; i < count[club]; i++) scanf("%d", &needs[club][i]), needed_by[needs[club][i]]++;
    }
    for (int place = n; place--;) {
        int club = n;
        while (needed_by[club]) club--;
        order[place] = club;
        needed_by[club] = -1;
        for (int i = 0; i < count[club]; i++) needed_by[needs[club][i]]--;
    }
    for (int place = 0; place < n; place++) printf("%d ", order[place]);
}
