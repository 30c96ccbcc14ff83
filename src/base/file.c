#include "base/file.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool sl_read_file(int file, sl_arena *arena, sl_span *out) {
    struct stat info;
    char *bytes = fstat(file, &info) == 0 && S_ISREG(info.st_mode) ? SL_NEW(arena, char, info.st_size + 1) : NULL;
    if (!bytes)
        return false;
    for (ssize_t done = 0, count; done < info.st_size; done += count) {
        count = TEMP_FAILURE_RETRY(pread(file, bytes + done, info.st_size - done, done));
        if (count <= 0)
            return false;
    }
    *out = (sl_span){bytes, info.st_size};
    return true;
}

bool sl_write_all(int file, sl_span bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, (const char *)bytes.data + done, bytes.size - done));
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

int sl_create_record_file(const char *folder, char path[PATH_MAX]) {
    (void)snprintf(path, PATH_MAX, "%s/%016" PRIx64 "-XXXXXX", folder, sl_now()); /* Names sort by age. */
    return mkostemp(path, O_CLOEXEC);
}

bool sl_may_write(uint64_t size) {
    struct rlimit files;
    return getrlimit(RLIMIT_FSIZE, &files) != 0 || size <= files.rlim_cur;
}

/* Under sudo, HOME may still be the caller's, who could neither use nor delete a folder of root's in there. */
static bool is_trespassing(const char *parent) {
    const char *caller = secure_getenv("SUDO_UID");
    struct stat info;
    return caller && stat(parent, &info) == 0 && info.st_uid != geteuid() && info.st_uid == strtoul(caller, NULL, 10);
}

void sl_make_folders(char *path) {
    bool allowed = true;
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        if (allowed)
            mkdir(path, S_IRWXU);
        allowed = !is_trespassing(path);
        *end = separator;
    }
}

bool sl_make_private_folder(char *path) {
    sl_make_folders(path);
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
           !(info.st_mode & (S_IWGRP | S_IWOTH));
}

uint64_t sl_number_in_file(const char *path, const char *label) {
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    uint64_t number = 0;
    for (char line[128]; !number && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtoull(line + strcspn(line, "0123456789"), NULL, 10);
    (void)fclose(file);
    return number;
}
