// convert STEPS INPUT OUTPUT
#include <iostream>
#include <memory>

#include <cuimg.h>

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    cuimg_error error;
    const std::unique_ptr<cuimg_filter, decltype(&cuimg_filter_free)> filter(
        cuimg_filter_parse(argv[1], &error), cuimg_filter_free);
    if (filter &&
        cuimg_filter_file(nullptr, filter.get(), argv[2], nullptr, argv[3], nullptr, &error))
        return 0;
    std::cerr << error.message << '\n';
    return 1;
}
