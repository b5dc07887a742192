/* IPTC's data sets, which files hold as one of Photoshop's resources. Of the other resources, those
 * about rights and the paths are kept. The rest are previews and the state of the editor. */
#pragma once

#include "formats/metadata/edit.h"

/* Wraps bare data sets in a resource, and leaves out what is damaged or not to be carried. */
bool iptc_finish(struct buffer *resources, cuimg_warnings *warnings, cuimg_error *error);

/* Finishes `more` and moves it into the finished resources, unless those have data sets. */
bool iptc_merge(struct buffer *resources, struct buffer *more, cuimg_warnings *warnings,
                cuimg_error *error);

/* Empty if there are none. */
struct bytes iptc_data_sets(const struct buffer *resources);

/* Whether there is more than the version, character set and flags that editors always write. */
bool iptc_matters(const struct buffer *resources);

void iptc_follow(struct buffer *resources, const struct revision *revision);
