/* quartiles big|small VALUE HISTORY...: prints UMAMI's colour for VALUE, where big or small values
 * are good, and then the history's 5th, 25th, 50th, 75th, 95th and 100th percentiles. */
#include "resolvers/analysis/quartiles.h"

#include "common/slice.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    AUTO_ARENA struct arena arena = { 0 };
    const size_t count = (size_t)argc - 2;
    double *values = arena_array(&arena, double, count);
    for (size_t i = 0; i < count; i++)
        if (!slice_to_double(slice_of(argv[i + 2]), &values[i]))
            return 2;

    const struct quartiles q =
        quartiles_place(values[0], values + 1, count - 1, strcmp(argv[1], "big") == 0);
    printf("%s %.17g %.17g %.17g %.17g %.17g %.17g\n", grades[q.grade].colour, q.p5, q.p25,
           q.median, q.p75, q.p95, q.max);
    return 0;
}
