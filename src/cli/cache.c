/* The command `cache`. */
#include "core/cache.h"
#include "base/settings.h"
#include "cli/cli.h"

int cli_cache(int argc, char **argv) {
    const bool clear = cli_parse_flag(argc, argv, (struct argp_option){"clear", 'c', .doc = "Delete every entry first"},
                                      "Show where the kernel cache is, and how full.\v"
                                      "SEALEVEL_CACHE sets its limit. Clearing it is safe while programs run.");
    sl_cache_survey survey;
    if (sl_survey_cache(clear, &survey) != SL_OK)
        errx(CLI_FAILED, "%s", sl_message());
    const uint64_t limit = (uint64_t)sl_settings()->cache_mib << 20;
    printf("folder   %s\nentries  %zu\nsize     %s\nlimit    %s\n", survey.folder, survey.entries,
           cli_format_bytes(survey.bytes), limit ? cli_format_bytes(limit) : "off");
    return 0;
}
