int launch(const char *name);

int main(int, char **argv) { return launch(argv[1]); }
