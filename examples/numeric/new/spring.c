/* Sample a damped spring for ten seconds: spring SAMPLES DAMPING */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void save_spectrum(const double *position, int samples) {
    char header[118];
    int count = samples / 2 + 1;
    FILE *file = fopen("spectrum.npy", "wb");
    snprintf(header, sizeof header, "{'descr': '<f8', 'fortran_order': False, 'shape': (%d,)}", count);
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, file);
    fprintf(file, "%-117s\n", header);
    for (int k = 0; k < count; k++) {
        double real = 0, imaginary = 0;
        for (int i = 0; i < samples; i++) {
            real += position[i] * cos(2 * M_PI * k * i / samples);
            imaginary -= position[i] * sin(2 * M_PI * k * i / samples);
        }
        double amplitude = hypot(real, imaginary);
        fwrite(&amplitude, sizeof amplitude, 1, file);
    }
    fclose(file);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int samples = atoi(argv[1]);
    double damping = atof(argv[2]), mean = 0, variance = 0;
    double *position = calloc(samples, sizeof *position);

    FILE *motion = fopen("motion.tsv", "w");
    fputs("time\tposition\n", motion);
    for (int i = 0; i < samples; i++) {
        double time = 10.0 * i / (samples - 1);
        position[i] = exp(-damping * time) * cos(3 * time);
        mean += position[i] / samples;
        fprintf(motion, "%.15g\t%.15g\n", time, position[i]);
    }
    fclose(motion);
    save_spectrum(position, samples);

    for (int i = 0; i < samples; i++) variance += pow(position[i] - mean, 2) / samples;
    qsort(position, samples, sizeof *position, ascending);
    printf("mean %.15g m\ndeviation %.15g m\nmedian %.15g m\n", mean, sqrt(variance), position[samples / 2]);
    return 0;
}
