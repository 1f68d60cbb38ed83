#!/usr/bin/env bats
# Who may read quotas on a shared mount, and whose groups the user database gives.

load ../helpers
load ../quotas
load ../shared_mount

setup_file() {
    start_shared_machine
}

teardown() {
    unshare_mount
}

teardown_file() {
    stop_machine
}

@test "quotas.csv is for admins, and quota.txt for its user and the support group" {
    add_account ada 54910
    add_account bob 54911
    printf '%s\n' optics:x:54820:ada acoustics:x:54821:bob | inside tee -a /etc/group
    quota_site "$GROUPS_SET"
    {
        lfs_all usr 'ada 1' 'bob 1' '54912 1'
        lfs_all grp '54910 1' 'optics 1' 'acoustics 1'
        mm_report 'USR 54913 cy 1' 'USR 54911 renamed 1'
    } | sample "$NOON"
    chmod -R a+rX .
    share tokiofs.conf

    same "$(as 54910 grep '^[a-z]' mnt/users/ada/quota.txt | xargs)" \
        "scratch: user ada scratch: group 54910 scratch: group optics"
    as "$SUPPORT" grep -q 'user ada' mnt/users/ada/quota.txt
    as 54912 grep -q 'user 54912' mnt/users/54912/quota.txt
    as 54913 grep -q 'user cy' mnt/users/cy/quota.txt
    denied 54911 cat mnt/users/ada/quota.txt
    denied 54911 cat mnt/users/renamed/quota.txt

    as "$ADMIN" grep -q ,bob, mnt/fs/scratch/2024-03-05/quotas.csv
    denied 54910 cat mnt/fs/scratch/2024-03-05/quotas.csv
    denied "$SUPPORT" cat mnt/fs/scratch/2024-03-05/quotas.epoch.csv
}
