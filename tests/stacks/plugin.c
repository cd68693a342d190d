void launch(int name);

__attribute__((visibility("default"))) int PLUGIN(int name) {
  launch(name);
  return 0;
}
