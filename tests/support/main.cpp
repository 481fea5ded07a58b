// Alone in its file, so that the linker leaves it out of a program with a `main` of its own.
#include <doctest/doctest.h>

int main(int argc, char** argv) { return doctest::Context(argc, argv).run(); }
