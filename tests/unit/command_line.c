#include "tests/unit/unit.h"

#include "resolvers/analysis/command_line.h"

static void expect(const char *command, const char *program)
{
    const struct slice found = command_line_program(slice_of(command));
    if (!slice_is(found, program))
        fail_msg("'%s' gave '%.*s', and not '%s'", command, SLICE_ARG(found), program);
}

static void a_compiled_program_is_its_base_name(UNUSED void **state)
{
    expect("/opt/bin/ior -w -o python3", "ior");
    expect("./pythonic in.py", "pythonic");
    expect("R2 in.R", "R2");
    expect("", "");
}

static void python_is_its_script_or_module(UNUSED void **state)
{
    expect("/venv/bin/python3 /venv/bin/bench --config-dir conf", "bench");
    expect("python3.11 -u -W ignore -X faulthandler src/train.py -m x", "train.py");
    expect("python3.13t -OO -Wignore::DeprecationWarning -- train.py", "train.py");
    expect("python2.7 --check-hash-based-pycs never train.py", "train.py");
    expect("pypy3 -m pkg.train data.py", "pkg.train");
    expect("python -um pkg.train", "pkg.train");
    expect("python -mpkg.train", "pkg.train");
    expect("python /src/model/__main__.py", "model");
    expect("python model/", "model");
}

static void launchers_are_passed_over(UNUSED void **state)
{
    expect("python3 /venv/bin/torchrun --nproc_per_node 4 --nnodes=2 train.py --lr 1", "train.py");
    expect("python -m torch.distributed.run --standalone -m pkg.train --with conf.py", "pkg.train");
    expect("torchrun --a-new-flag train.py --epochs 3", "train.py");
    expect("torchrun --nnodes 2 --no-python ./solver in", "solver");
    expect("python /bin/accelerate launch --config_file a.yaml --multi_gpu tune.py", "tune.py");
    expect("python -u -m deepspeed.launcher.launch --world_info=e30 --master_port 1 a.py", "a.py");
    expect("horovodrun -np 4 -H a:2,b:2 python -u train.py", "train.py");
    expect("python -m mpi4py -m pkg.sim", "pkg.sim");
    expect("python -m cProfile -o out.prof sim.py", "sim.py");
    expect("python /venv/bin/torchrun --help", "torchrun");
}

static void other_interpreters_are_their_scripts(UNUSED void **state)
{
    expect("Rscript --vanilla fit.R a", "fit.R");
    expect("/usr/lib/R/bin/exec/R --no-echo --file=src/fit.R --args a", "fit.R");
    expect("julia --project=. -t 8 -O3 sim.jl", "sim.jl");
    expect("perl5.30.0 -w -Mstrict -I lib blast.pl", "blast.pl");
    expect("java -Xmx4g -Dx=y -jar /opt/gatk.jar Call", "gatk.jar");
    expect("java -server -cp a.jar:b.jar org.site.Main in", "org.site.Main");
}

static void code_and_workers_have_no_name(UNUSED void **state)
{
    expect("python3 -c from multiprocessing.spawn import spawn_main; spawn_main()", "");
    expect("python3 -Bc print(1) a.py", "");
    expect("python3 -m joblib.externals.loky.backend.popen_loky_posix --pipe 3", "");
    expect("python3 - a.py", "");
    expect("python3 -m", "");
    expect("python3", "");
    expect("perl -ne print a.pl", "");
    expect("R --no-echo --args a", "");
}

static void the_result_is_a_part_of_one_word(UNUSED void **state)
{
    static const char *const pieces[] = {
        "python3", "torchrun", "java", "perl", " ", " ",    " ",
        "-",       "m",        "W",    "=",    "/", "a.py", "\xff"
    };
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char command[128] = "", *end = command;
        for (uint64_t left = random_below(&seed, 14); left > 0; left--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        const struct slice found = command_line_program(slice_of(command));
        if (found.size == 0)
            continue;
        assert_true(found.data >= command && found.data + found.size <= end);
        assert_null(memchr(found.data, ' ', found.size));
        assert_null(memchr(found.data, '/', found.size));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiled_program_is_its_base_name),
        cmocka_unit_test(python_is_its_script_or_module),
        cmocka_unit_test(launchers_are_passed_over),
        cmocka_unit_test(other_interpreters_are_their_scripts),
        cmocka_unit_test(code_and_workers_have_no_name),
        cmocka_unit_test(the_result_is_a_part_of_one_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
