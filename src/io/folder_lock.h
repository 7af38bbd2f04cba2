/* Keeps two jobs out of one folder, without flock, which cluster file systems may lack or confine to a node.
 *
 * Each job's rank 0 leaves an empty file whose name identifies its process, keeps touching it, and then looks
 * for the files of others. One from this machine counts while its process lives, and one from elsewhere while
 * it is being touched. Every function is collective. */
#pragma once

#include "core/error.h"

typedef struct FolderLock FolderLock;

/* Returns NULL on an error. */
FolderLock *folder_lock_take(const char *folder, Error *error);

/* Fails if another job has taken the folder, having found this one silent, as it is while suspended. */
bool folder_lock_check(const FolderLock *lock, Error *error);

/* Also takes NULL. */
void folder_lock_release(FolderLock *lock);
