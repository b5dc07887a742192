#include "storage/attributes.h"

#include <errno.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/memory.h"

static const char POSIX_ACL[] = "system.posix_acl_access", NFS_ACL[] = "system.nfs4_acl";

struct attributes {
    const char *path;
    int descriptor;
    size_t names_size;
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX], present[XATTR_SIZE_MAX];
};

static bool is_acl(const char *name) {
    return strcmp(name, POSIX_ACL) == 0 || strcmp(name, NFS_ACL) == 0;
}

/* These vouch for the old content, and a write would void them too. */
static bool is_bound_to_content(const char *name) {
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

static bool copy_attribute(struct attributes *all, const char *name, cuimg_error *error) {
    const ssize_t size = getxattr(all->path, name, all->value, sizeof all->value);
    if (size >= 0 && fsetxattr(all->descriptor, name, all->value, (size_t)size, 0) == 0)
        return true;
    const int cause = errno;
    /* A security label that may not be set is often the one that the new file got anyway. */
    if (size >= 0 && fgetxattr(all->descriptor, name, all->present, sizeof all->present) == size &&
        memcmp(all->value, all->present, (size_t)size) == 0)
        return true;
    errno = cause;
    error_from_errno(error, name);
    error_prefix(error, "the file was left as it is, since a new one cannot have its attribute");
    return false;
}

/* The ACL comes last, since it may take away the right to set the others. It sets the mode too. */
static bool copy_attributes(struct attributes *all, mode_t mode, cuimg_error *error) {
    const char *acl = NULL;
    for (const char *name = all->names; name < all->names + all->names_size;
         name += strlen(name) + 1) {
        if (is_acl(name))
            acl = name;
        else if (!is_bound_to_content(name) && !copy_attribute(all, name, error))
            return false;
    }
    if (acl)
        return copy_attribute(all, acl, error);
    /* The directory may have handed down an ACL that the old file did not have. */
    if (fgetxattr(all->descriptor, POSIX_ACL, NULL, 0) > 0 &&
        fremovexattr(all->descriptor, POSIX_ACL) != 0)
        return fail_errno(error, "cannot keep the file's permissions");
    /* This fails only where all files have one mode, as on FAT. */
    fchmod(all->descriptor, mode);
    return true;
}

static bool inherit_owner(int descriptor, const struct stat *old, cuimg_error *error) {
    struct stat new;
    if (fstat(descriptor, &new) == 0 && new.st_uid == old->st_uid &&new.st_gid == old->st_gid)
        return true;
    return fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
           fail_errno(error, "the file was left as it is, since a new one cannot have its owner "
                             "and group");
}

bool inherit_attributes(int descriptor, const char *path, const struct stat *status,
                        cuimg_error *error) {
    if (!inherit_owner(descriptor, status, error))
        return false;
    struct attributes *all = allocate(1, sizeof *all, error);
    if (!all)
        return false;
    const ssize_t size = listxattr(path, all->names, sizeof all->names);
    all->path = path;
    all->descriptor = descriptor;
    all->names_size = size > 0 ? (size_t)size : 0;
    const bool ok = size >= 0 || errno == ENOTSUP || errno == ENOSYS
                        ? copy_attributes(all, status->st_mode & ACCESSPERMS, error)
                        : fail_errno(error, "cannot read the file's attributes");
    free(all);
    return ok;
}
