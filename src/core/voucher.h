/* IPC handles for a GPU's pages. Its driver exports those as a descriptor, which another process cannot open through
 * /proc. So the handle names a voucher: a shared file that tells the owner's socket. A thread of the owner's sends the
 * pages' descriptor to whoever shows it that file. */
#pragma once

#include "core/paging.h"
#include "core/shared_file.h"

/* The voucher lasts as long as the pages. */
sl_status sl_voucher_ticket(sl_physical *physical, sl_ticket *out);
void sl_voucher_revoke(sl_physical *physical);
/* Gives a descriptor for the caller to close. */
sl_status sl_voucher_redeem(int voucher, const sl_file_label *label, int *out);
