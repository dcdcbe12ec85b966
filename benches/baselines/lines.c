// Writes as many bytes of equal lines as its input says, as fast as a solution can.
#include <stdio.h>
#include <string.h>

int main(void) {
    static char block[60000];
    for (size_t at = 0; at < sizeof block; at += 10) memcpy(block + at, "123456789\n", 10);
    size_t left;
    if (scanf("%zu", &left) != 1) return 1;
    while (left && !ferror(stdout)) left -= fwrite(block, 1, left < sizeof block ? left : sizeof block, stdout);
}
