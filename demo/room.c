typedef int demo_room;
