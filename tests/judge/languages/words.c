#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *volatile held;

int depth(int n) {
    volatile char frame[64] = {0};
    return n ? depth(n - 1) + 1 + frame[0] : 0;
}

int main(void) {
    char word[16];
    int n;
    if (scanf("%15s %d", word, &n) != 2) return 1;
    if (!strcmp(word, "hold"))
        for (int i = 0; i < n; i++) memset(held = malloc(1 << 20), 1, 1 << 20);
    if (!strcmp(word, "recurse")) n = depth(n);
    if (!strcmp(word, "throw")) fputs("out of ideas\n", stderr), abort();
    printf("%d\n", n);
}
