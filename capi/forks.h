/* The C half of sqlstore.ForkGuard. */
#ifndef PRX_FORKS_H
#define PRX_FORKS_H

#include <stdbool.h>
#include <stddef.h>

void prx_lock_forks(void);
void prx_unlock_forks(void);
void prx_close_in_child(size_t fd, bool closes);

#endif
