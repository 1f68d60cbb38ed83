# The commands and paths of the manual's recipes, run as they are printed.
load ../helpers

RECIPES=$ROOT/docs/recipes.md

setup_file() {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && ln -s "$MNT" mnt
}

# run_recipes TOOL: under that heading, each sh block prints the text block that follows it.
run_recipes() {
    awk -v heading="## $1" '
        /^## /     { is_wanted = $0 == heading }
        /^```$/    { file = "" }
        file       { print >file }
        /^```sh$/   && is_wanted { file = ++count ".sh" }
        /^```text$/ && is_wanted { file = count ".out" }' "$RECIPES"
    local recipe
    for recipe in *.sh; do
        PATH=/usr/bin:$PATH bash -eo pipefail "$recipe" >printed
        diff -Z "${recipe%.sh}.out" printed
    done
}

@test "the awk recipes print what the manual shows" {
    run_recipes awk
}

@test "the jq recipes print what the manual shows" {
    run_recipes jq
}

@test "the sqlite3 recipes print what the manual shows" {
    need_program sqlite3
    run_recipes sqlite3
}

@test "the gnuplot recipe prints what the manual shows" {
    need_program gnuplot file
    run_recipes gnuplot
}

@test "the pandas recipes print what the manual shows" {
    run_recipes pandas
}

@test "no recipe stands under a heading that is not run" {
    same "$(awk '/^## / { heading = $2 } /^```sh$/ { print heading }' "$RECIPES" | uniq | xargs)" \
        'awk jq sqlite3 gnuplot pandas'
}

@test "every path that replaces a pytokio command exists" {
    local path paths job
    job=$(jq -r .roles.slow_ost "$SITE/story.json")
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    mapfile -t paths < <(sed -n '/^## From pytokio/,$p' "$RECIPES" | grep -o '`[^` ]*/[^` ]*`' |
        sed -e 's/`//g; s/<name>/scratch/; s/<site>/example/; s/<user>/user02/' \
            -e "s/<id>/$job/; s/<when>/2024-03-04..2024-03-05/" | sort -u)
    ((${#paths[@]} > 40))
    for path in "${paths[@]}"; do
        [[ -e mnt/$path ]] || { echo "missing: $path" && false; }
    done
}

@test "the manual's picture is what its command makes" {
    local path
    path=$(sed -n 's|^    build/tokiofs cat -c site/tokiofs.conf \(.*\) >docs/images/traffic.svg$|\1|p' \
        "$ROOT/docs/pictures.md")
    same_bytes <(xmllint --xpath '//*[local-name() = "text"]/text()' "mnt/$path") \
        <(xmllint --xpath '//*[local-name() = "text"]/text()' "$ROOT/docs/images/traffic.svg")
}
