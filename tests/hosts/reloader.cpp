// A host that puts each of its arguments in the place of plugin.so, loads it, plays and unloads it.
#undef NDEBUG
#include <dlfcn.h>

#include <cassert>
#include <cstdio>
#include <iostream>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        assert(std::rename(argv[i], "plugin.so") == 0);
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        assert(plugin);
        auto play = reinterpret_cast<void (*)(void (*)(const char *))>(dlsym(plugin, "play"));
        play([](const char *text) { std::cout << text << "\n"; });
        assert(dlclose(plugin) == 0);
    }
}
