/* An unfinished port of units.py. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void usage(void) {
    fputs("usage: units [--digits N] AMOUNT SOURCE TARGET\n", stderr);
    exit(2);
}

static double metres(const char *unit) {
    static const char *names[] = {"m", "km", "ft", "mi"};
    static const double lengths[] = {1, 1000, 0.3048, 1609.344};
    for (int at = 0; at < 4; at++)
        if (!strcmp(unit, names[at])) return lengths[at];
    usage();
    return 0;
}

static double convert(double amount, const char *source, const char *target) {
    return amount * metres(source) / metres(target);
}

static void print_amount(double amount, int digits) { printf("%.*f\n", digits, amount); }

static void warnIfNegative(double amount) {
    if (amount < 0) fputs("units: a negative length\n", stderr);
}

int main(int argc, char **argv) {
    int digits = 2;
    if (argc > 2 && !strcmp(argv[1], "--digits")) digits = atoi(argv[2]), argc -= 2, argv += 2;
    if (argc != 4) usage();
    warnIfNegative(atof(argv[1]));
    print_amount(convert(atof(argv[1]), argv[2], argv[3]), digits);
}
