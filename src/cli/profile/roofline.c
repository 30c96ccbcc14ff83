/* Draws each device's kernels under its limits, as SVG. Both axes are logarithmic. Points carry only a number, and
 * their names are in a list below, so that no name can hide another. */
#include "cli/profile/profile.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 820,
    LEFT = 70,
    RIGHT = WIDTH - 30,
    TOP = 44,
    BOTTOM = 404,
    LIST_TOP = BOTTOM + 72,
    LINE_HEIGHT = 22,
    RADIUS = 9,
    MOST_KERNELS = 12,
    NAME_CHARACTERS = 56,
};

/* Its ends are powers of ten. */
typedef struct {
    double low, high;
} axis;

typedef struct {
    double x, y;
} point;

typedef struct {
    FILE *out;
    const cli_profiled_device *device;
    cli_limits limits;
    axis x, y;
    point numbers[MOST_KERNELS]; /* Those that have a place on the axes so far. */
    uint32_t number_count;
} chart;

/* For printable text between tags. */
static const char *escape(const char *text) {
    char *result = SL_NEW(&cli_arena, char, strlen(text) * sizeof "&#38;" + 1);
    for (char *to = result; *text; text++)
        to += sprintf(to, strchr("&<>", *text) ? "&#%d;" : "%c", *text);
    return result;
}

static uint32_t listed_kernels(const cli_profiled_device *device) {
    uint32_t count = 0;
    while (count < SL_MIN(device->kernels.count, MOST_KERNELS) && device->kernels.items[count]->tally.time)
        count++;
    return count;
}

static int height_of(const cli_profiled_device *device) {
    return listed_kernels(device) ? LIST_TOP + LINE_HEIGHT * ((int)listed_kernels(device) + 1) : 0;
}

/* Infinite for a kernel that moves nothing. */
static double intensity(const cli_row *row) {
    return (double)row->counts.flops / (double)cli_bytes_moved(row);
}

static void include(axis *a, double value) {
    if (value > 0 && isfinite(value)) {
        a->low = fmin(a->low, floor(log10(value / 1.3)));
        a->high = fmax(a->high, ceil(log10(value * 1.3)));
    }
}

static void choose_axes(chart *c) {
    c->x = (axis){-1, 2};
    c->y = (axis){1, 2};
    include(&c->y, c->limits.floats);
    for (uint32_t i = 0; i < listed_kernels(c->device); i++) {
        const cli_row *row = c->device->kernels.items[i];
        include(&c->x, intensity(row));
        include(&c->y, cli_rate(row, row->counts.flops));
    }
    include(&c->y, c->limits.memory * pow(10, c->x.low) * 1.3);
}

static double position(axis a, double value, double from, double to) {
    return from + (to - from) * (fmin(log10(value), a.high) - a.low) / (a.high - a.low);
}

static double x_of(const chart *c, double value) {
    return position(c->x, value, LEFT, RIGHT);
}

static double y_of(const chart *c, double value) {
    return position(c->y, value, BOTTOM, TOP);
}

static void draw_line(const chart *c, const char *style, double x1, double y1, double x2, double y2) {
    fprintf(c->out, "<line class='%s' x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f'/>\n", style, x1, y1, x2, y2);
}

static void draw_text(const chart *c, const char *style, double x, double y, double degrees, const char *text) {
    fprintf(c->out, "<text class='%s' transform='translate(%.1f %.1f) rotate(%.1f)'>%s</text>\n", style, x, y, degrees,
            escape(text));
}

static void draw_axes(const chart *c) {
    for (int power = (int)c->x.low; power <= c->x.high; power++) {
        const double x = x_of(c, pow(10, power));
        draw_line(c, "grid", x, TOP, x, BOTTOM);
        draw_text(c, "middle", x, BOTTOM + 18, 0, cli_format("%g", pow(10, power)));
    }
    for (int power = (int)c->y.low; power <= c->y.high; power++) {
        const double y = y_of(c, pow(10, power));
        draw_line(c, "grid", LEFT, y, RIGHT, y);
        draw_text(c, "end", LEFT - 8, y + 4, 0, cli_format("%g", pow(10, power)));
    }
    draw_text(c, "middle", (LEFT + RIGHT) / 2.0, BOTTOM + 40, 0, "FLOP for each byte that the kernel loads or stores");
    draw_text(c, "middle", 18, (TOP + BOTTOM) / 2.0, -90, "GFLOP/s");
    draw_text(c, "title", LEFT, TOP - 16, 0, cli_printable(c->device->record->name));
}

static void draw_slope(const chart *c, const char *style, const char *name, double speed) {
    const double start = pow(10, c->x.low), ridge = c->limits.floats / speed;
    if (ridge <= start)
        return;
    const double x = x_of(c, ridge), y = y_of(c, c->limits.floats), left_y = y_of(c, speed * start);
    const double slope = (y - left_y) / (x - LEFT);
    draw_line(c, style, LEFT, left_y, x, y);
    const double along = fmax((x - LEFT) / 2 - 80, 8); /* Most kernels lie at the left. */
    draw_text(c, "limit", LEFT + along, left_y + along * slope - 8, atan(slope) * 180 / M_PI,
              cli_format("%s %s GB/s", name, cli_format_number(speed)));
}

static void draw_ceiling(const chart *c, const char *style, const char *name, double speed, double shift) {
    const double start = fmax(speed / fmax(c->limits.cache, c->limits.memory), pow(10, c->x.low)), y = y_of(c, speed);
    draw_line(c, style, x_of(c, start), y, RIGHT, y);
    draw_text(c, "limit end", RIGHT - 6, y + shift, 0, cli_format("%s %s GFLOP/s", name, cli_format_number(speed)));
}

static void draw_roofs(const chart *c) {
    draw_slope(c, "roof", "memory", c->limits.memory);
    draw_slope(c, "roof other", "first-level cache", c->limits.cache);
    draw_ceiling(c, "roof", "float", c->limits.floats, -7);
    draw_ceiling(c, "roof other", "double", c->limits.doubles, 16);
}

static void draw_point(const chart *c, uint32_t index, double x, double y) {
    static const char *const colours[] = {"#c2410c", "#0369a1", "#15803d", "#7e22ce", "#be185d", "#57534e"};
    fprintf(c->out, "<g><title>%s</title><circle cx='%.1f' cy='%.1f' r='%d' fill='%s'/>\n",
            escape(cli_printable(c->device->kernels.items[index]->name)), x, y, RADIUS,
            colours[index % SL_COUNT(colours)]);
    draw_text(c, "middle number", x, y + 4, 0, cli_format("%u", index + 1));
    fputs("</g>\n", c->out);
}

static void draw_columns(const chart *c, const char *style, double y, const char *const cells[5]) {
    enum { COLUMN = 76 };
    draw_text(c, style, LEFT, y, 0, cells[0]);
    for (int i = 1; i < 5; i++)
        draw_text(c, cli_format("%s end", style), RIGHT - COLUMN * (4 - i), y, 0, cells[i]);
}

static bool is_free(const chart *c, point p) {
    for (uint32_t i = 0; i < c->number_count; i++)
        if (hypot(p.x - c->numbers[i].x, p.y - c->numbers[i].y) < 2 * RADIUS)
            return false;
    return true;
}

/* A number that would hide another moves towards the middle of the picture, and a line leads to its true place. */
static void place_number(chart *c, point place) {
    point moved = place;
    while (!is_free(c, moved))
        moved.x += place.x < (LEFT + RIGHT) / 2.0 ? 3 * RADIUS : -3 * RADIUS;
    if (moved.x != place.x)
        draw_line(c, "lead", place.x, place.y, moved.x, moved.y);
    c->numbers[c->number_count++] = moved;
}

/* A kernel without floating-point arithmetic has no place on the axes, and is only listed. */
static void draw_points(chart *c) {
    uint32_t indices[MOST_KERNELS];
    for (uint32_t i = 0; i < listed_kernels(c->device); i++) {
        const cli_row *row = c->device->kernels.items[i];
        if (!row->counts.flops)
            continue;
        indices[c->number_count] = i;
        place_number(c, (point){x_of(c, intensity(row)), y_of(c, cli_rate(row, row->counts.flops))});
    }
    for (uint32_t i = 0; i < c->number_count; i++)
        draw_point(c, indices[i], c->numbers[i].x, c->numbers[i].y);
    if (!c->number_count)
        draw_text(c, "end", RIGHT - 6, BOTTOM - 10, 0, "No kernel below does floating-point arithmetic");
}

static void list_kernel(const chart *c, uint32_t index) {
    const cli_row *row = c->device->kernels.items[index];
    const double speed = cli_rate(row, row->counts.flops), y = LIST_TOP + LINE_HEIGHT * (index + 1);
    draw_point(c, index, LEFT - 18, y - 4);
    draw_columns(c, "cell", y,
                 (const char *const[]){cli_short_name(row->name, NAME_CHARACTERS), cli_format_time(row->tally.time),
                                       isfinite(intensity(row)) ? cli_format_number(intensity(row)) : "-",
                                       cli_format_number(speed),
                                       cli_format_number(cli_rate(row, cli_bytes_moved(row)))});
}

static void draw_device(FILE *out, const cli_profiled_device *device, int top) {
    chart c = {.out = out, .device = device, .limits = cli_measure_limits(device->record)};
    choose_axes(&c);
    fprintf(out, "<g transform='translate(0 %d)'>\n", top);
    draw_axes(&c);
    if (c.limits.floats > 0)
        draw_roofs(&c);
    const char *heading = device->kernels.count > MOST_KERNELS ? "the kernels that take longest" : "kernel";
    draw_columns(&c, "heading", LIST_TOP, (const char *const[]){heading, "time", "FLOP/B", "GFLOP/s", "GB/s"});
    draw_points(&c);
    for (uint32_t i = 0; i < listed_kernels(device); i++)
        list_kernel(&c, i);
    fputs("</g>\n", out);
}

static void open_picture(FILE *out, int height) {
    fprintf(out,
            "<?xml version='1.0' encoding='UTF-8'?>\n"
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' font-size='13' "
            "font-family='sans-serif' fill='#1c1917'>\n"
            "<style>.grid{stroke:#e7e5e4} .roof{stroke:#1c1917;stroke-width:2} .other{stroke:#78716c;stroke-width:1.5;"
            "stroke-dasharray:6 4} .middle{text-anchor:middle} .end{text-anchor:end} .title{font-size:16px} "
            ".title,.heading,.number{font-weight:bold} .number{fill:white;font-size:11px} .limit{font-size:12px} "
            ".lead{stroke:#1c1917}</style>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, height, WIDTH, height);
}

void cli_write_roofline(const cli_program_profile *profile, const char *path) {
    int height = 0;
    for (uint32_t i = 0; i < profile->devices.count; i++)
        height += height_of(profile->devices.items[i]);
    FILE *out = cli_open_report(path);
    open_picture(out, SL_MAX(height, TOP));
    if (!height)
        draw_text(&(chart){.out = out}, "title", LEFT, TOP - 16, 0, "No kernel ran");
    int top = 0;
    for (uint32_t i = 0; i < profile->devices.count; top += height_of(profile->devices.items[i++]))
        if (listed_kernels(profile->devices.items[i]))
            draw_device(out, profile->devices.items[i], top);
    fputs("</svg>\n", out);
    cli_close_report(out, path);
}
