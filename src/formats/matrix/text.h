/* Matrices in text, as editors, spreadsheets and numpy.savetxt write them. */
#pragma once

#include "formats/matrix/file.h"

struct matrix *matrix_parse_text(struct bytes text, cuimg_error *error);
