// Succeeds if the plug-in that is its argument can use its reactor.

#include <pinwheel/core/reactor.hpp>

#include <dlfcn.h>

int main(int argc, char** argv) {
    void* plugIn = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    if (plugIn == nullptr) return 2;
    const auto answer = reinterpret_cast<int (*)()>(dlsym(plugIn, "answerFromAFiber"));
    return pinwheel::Reactor{}.run(answer) == 42 ? 0 : 1;
}
