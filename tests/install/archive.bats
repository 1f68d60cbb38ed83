#!/usr/bin/env bats
# One user without root runs the demo with conda-forge's newest compiler and libraries, and makes the
# relocatable archive. Another unpacks it, and can reach nothing of that build.

load ../helpers
load ../private_machine
load ../services/http_mock
load ../services/mariadb
load answers

BUILDER=54001 READER=54002

# as_builder COMMAND...: on a machine with no sudo, and where pkg-config finds no library.
as_builder() {
    as "$BUILDER" env -u XDG_CACHE_HOME -u MAMBA_ROOT_PREFIX HOME="$PWD/builder" CFLAGS=-Werror \
        PATH="$PWD/builder/bin:/usr/bin:/bin" PKG_CONFIG_LIBDIR=/nonexistent "$@" 3>&-
}

setup_file() {
    need_program git micromamba xz
    [[ $HOSTTYPE == x86_64 ]] || missing "an x86-64 machine"
    git -C "$ROOT" rev-parse HEAD >/dev/null || missing "a git checkout"
    start_machine
    add_account builder "$BUILDER"
    add_account reader "$READER"
    cd "$BATS_FILE_TMPDIR" || return
    open_folder_to_users
    umask 022
    cp /etc/resolv.conf . # it may be a link into /run, which is empty in the machine
    inside cp --remove-destination resolv.conf /etc/
    git clone -q "$ROOT" builder/clone
    install -D "$(command -v micromamba)" builder/bin/micromamba
    ln -s /bin/false builder/bin/sudo
    chown -R "$BUILDER" builder

    as_builder builder/clone/mount-scripts/demo builder/demo -- "${SMALL_SITE[@]}" >advice
    as "$BUILDER" cat builder/demo/mnt/fs/scratch/2024-03-05/summary.json >summary.json
    as "$BUILDER" fusermount3 -u builder/demo/mnt
    as_builder XZ_OPT=-0 builder/clone/mount-scripts/make-archive builder >made

    install -d -o "$READER" "reader's home"
    as "$READER" tar -C "reader's home" -xJ <"$(<made)"
    git -C builder/clone -c safe.directory="$PWD/builder/clone" status --porcelain >changes
    rm -r builder
}

setup() {
    cd "$BATS_FILE_TMPDIR/reader's home" || return
    TOP=$(echo "$PWD"/tokiofs-*)
    export TOKIOFS_CACHE_DIR=$PWD/cache-$BATS_TEST_NUMBER
}

teardown() {
    mock_stop
    mariadb_stop
}

teardown_file() {
    stop_machine
}

@test "without root or libraries, the demo builds with conda-forge's, and mounts" {
    grep -q 'with a compiler and libraries from conda-forge' ../advice
    grep -q 'The demo site is mounted' ../advice
    jq -e 'length > 0' ../summary.json
    prints_nothing cat ../changes
}

@test "a plain user mounts the archive's demo, and reads a diagnosis" {
    same "${TOP##*/}" "tokiofs-$("$TOKIOFS" --version | sed -n '1s/.* //p')-linux-x86_64"
    as "$READER" env -i PATH=/usr/bin:/bin "$TOP/bin/tokiofs-try" demo -- "${SMALL_SITE[@]}" >advice 3>&-
    grep -q 'The demo site is mounted' advice
    run -0 as "$READER" cat "demo/mnt/jobs/$(jq -r .roles.slow_ost demo/site/story.json)/diagnosis.txt"
    contains "$output" 'OST000e was slow'
    as "$READER" fusermount3 -u demo/mnt
}

@test "it gives the same answers, also through a link" {
    ln -s "$TOP/bin/tokiofs" link
    demo_site "${SMALL_SITE[@]}"
    same_answers ./link "$SITE/tokiofs.conf"
}

@test "it takes only glibc from the host, whatever LD_LIBRARY_PATH says, and needs no more than 2.28" {
    LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu ldd "$TOP"/{libexec/tokiofs,bin/tokiofs-demo} >loaded
    grep -F ' => ' loaded | grep -vF " => $TOP/" >from-host
    run -1 grep -vE '^\s*lib(c|dl|m|pthread|resolv|rt)\.so' from-host

    find "$TOP/lib" -name '*.so*' -exec objdump -T "$TOP"/{libexec/tokiofs,bin/tokiofs-demo} {} + >symbols
    same "$({ echo GLIBC_2.28 && grep -oE 'GLIBC_[0-9.]+' symbols; } | sort -V | tail -n 1)" GLIBC_2.28
}

@test "it names no folder of the build, and has the manual and the licences" {
    run -1 grep -rlF "$BATS_FILE_TMPDIR" "$TOP"
    cmp "$TOP/share/doc/tokiofs/copyright" "$ROOT/LICENSE"
    test -s "$TOP/share/doc/tokiofs/docs/install.md" -a -s "$TOP/share/man/man1/tokiofs.1.gz"
    for package in hdf5 libarchive libcurl libfuse3 libstdcxx mariadb-connector-c openssl; do
        grep -q "^$package " "$TOP/share/licenses/README.txt"
        grep -rqiE 'warrant|as is' "$TOP/share/licenses/$package"
    done
    grep -rq 'url:' "$TOP/share/licenses/libfuse3/recipe"
    run -1 grep -q '^lzo ' "$TOP/share/licenses/README.txt"
}

@test "it knows the host's users" {
    mkdir logs
    "$TOOLS/darshan_log" "uid=$READER" jobid=7 logs/7.darshan
    chown "$READER" logs/7.darshan
    run -0 as "$READER" "$TOP/bin/tokiofs" ls --darshan logs users
    same "$output" reader
}

# trusts_with COMMAND: the mock is asked, in a namespace whose certificates COMMAND has set up.
trusts_with() {
    # shellcheck disable=SC2016 # for the inner shell
    inside unshare --mount env -u SSL_CERT_FILE -u SSL_CERT_DIR bash -ec '
        mount -t tmpfs tmpfs /etc/ssl && mkdir -p /etc/pki && mount -t tmpfs tmpfs /etc/pki
        '"$1"' && "$@"' - "$TOP/bin/tokiofs" cat -c https.conf fs/scratch/2024-03-05/io.csv
}

@test "it trusts the certificates of Debian, RHEL or SLES, or those of SSL_CERT_FILE" {
    mock_start https
    mock_reply . status=403 <<<'no entry for you'
    echo "{\"prometheus_servers\": {\"scratch\": \"$MOCK_URL\"}}" >https.conf
    fails_with 'cannot be trusted' inside "$TOP/bin/tokiofs" cat -c https.conf fs/scratch/2024-03-05/io.csv
    fails_with 'HTTP 403' trusts_with "export SSL_CERT_FILE='$MOCK_CA'"
    for bundle in ssl/certs/ca-certificates.crt pki/ca-trust/extracted/pem/tls-ca-bundle.pem ssl/ca-bundle.pem; do
        fails_with 'HTTP 403' trusts_with "install -D '$MOCK_CA' /etc/$bundle"
    done
}

@test "its MySQL client logs in with a plugin from the archive" {
    mariadb_start
    mariadb_sql -e "INSTALL SONAME 'auth_ed25519';
        CREATE USER signer@localhost IDENTIFIED VIA ed25519 USING PASSWORD('sesame');
        GRANT SELECT ON *.* TO signer@localhost"
    jq -n '{lmt_databases: {scratch: {socket: env.MARIADB_SOCKET, database: "absent",
        user: "signer", password: "sesame"}}}' >mysql.conf
    fails_with "Unknown database 'absent'" "$TOP/bin/tokiofs" cat -c mysql.conf fs/scratch/2024-03-05/io.csv
}
