typedef int fs_room;
