// Stands in for an official Node: it links only what those do, and then becomes the real Node that is in LIBNODE.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void *library = dlopen(LIBNODE, RTLD_NOW | RTLD_GLOBAL);
  int (*start)(int, char **) = library ? dlsym(library, "_ZN4node5StartEiPPc") : NULL; // node::Start
  if (start) return start(argc, argv);
  fprintf(stderr, "%s\n", dlerror());
  return 127;
}
