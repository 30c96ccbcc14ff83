/* Sealevel's entries in the places where loaders look when no variable is set. */
#pragma once

/* The name under which the Level Zero loader finds some copy of Sealevel, or NULL. */
const char *cli_registered_level_zero_name(void);
