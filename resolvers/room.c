typedef int resolvers_room;
