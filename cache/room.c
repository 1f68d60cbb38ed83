typedef int cache_room;
