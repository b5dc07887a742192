/* Which back end the user asked for. */
#pragma once

enum device_mode { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA };

struct device_choice {
    enum device_mode mode;
    int index; /* of the GPU */
};
