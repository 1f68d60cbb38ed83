typedef int common_room;
