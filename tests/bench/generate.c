/* The benchmark's inputs, the same each time: generate KIND ROWS > FILE. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define START INT64_C(1767225600000) /* 2026-01-01, in milliseconds. */
#define PICK(choices) ((choices)[below(sizeof(choices) / sizeof(*(choices)))])

enum {
    USERS = 100000,
    SHOPS = 200,
    CLICK_FIELDS = 8
};

static const char *const statuses[] = {"new", "paid", "shipped", "returned"};

static long below(long limit)
{
    static uint64_t state = 2026;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (long)((state >> 20) % (uint64_t)limit);
}

struct text {
    char bytes[160];
};

static struct text time_text(int64_t milliseconds)
{
    struct text text;
    time_t seconds = milliseconds / 1000;
    struct tm parts;
    size_t size = strftime(text.bytes, sizeof text.bytes, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(text.bytes + size, sizeof text.bytes - size, ".%03dZ", (int)(milliseconds % 1000));
    return text;
}

static struct text amount_text(long most)
{
    struct text text;
    long cents = below(most * 100);
    snprintf(text.bytes, sizeof text.bytes, "%ld.%02ld", cents / 100, cents % 100);
    return text;
}

static const char *const click_names[CLICK_FIELDS] = {"id",   "ts",     "user", "shop",
                                                      "page", "amount", "qty",  "agent"};
static const bool is_text[CLICK_FIELDS] = {false, true, true, true, true, false, false, true};

/* A hundred a second. Most are up to 2 seconds out of order, and one in a hundred up to 25. */
static void make_click(long number, struct text *values)
{
    static const char *const pages[] = {"/",          "/cart",         "/search?q=blue+kettle",
                                        "/item/5120", "/checkout/pay", "/aide/d\xC3\xA9lais"};
    size_t size = sizeof values->bytes;
    snprintf(values[0].bytes, size, "%ld", number);
    values[1] = time_text(START + 30000 + number * 10 - below(below(100) ? 2000 : 25000));
    snprintf(values[2].bytes, size, "u%05ld", below(USERS));
    snprintf(values[3].bytes, size, "shop-%03ld", below(SHOPS));
    snprintf(values[4].bytes, size, "%s", PICK(pages));
    values[5] = amount_text(500);
    snprintf(values[6].bytes, size, "%ld", 1 + below(9));
    snprintf(values[7].bytes, size, "Mozilla/5.0 (X11, Linux) v%ld", 100 + below(30));
}

static void write_member(const struct text *values, int field, bool first, const char *colon)
{
    const char *quote = is_text[field] ? "\"" : "";
    printf("%c\"%s\"%s%s%s%s", first ? '{' : ',', click_names[field], colon, quote,
           values[field].bytes, quote);
}

static void write_click(long number, long rows)
{
    struct text values[CLICK_FIELDS];
    (void)rows;
    make_click(number, values);
    for (int i = 0; i < CLICK_FIELDS; i++)
        write_member(values, i, !i, ":");
    puts("}");
}

static void write_csv_click(long number, long rows)
{
    struct text values[CLICK_FIELDS];
    (void)rows;
    make_click(number, values);
    for (int i = 0; !number && i < CLICK_FIELDS; i++)
        printf("%s%c", click_names[i], i + 1 < CLICK_FIELDS ? ',' : '\n');
    for (int i = 0; i + 1 < CLICK_FIELDS; i++)
        printf("%s,", values[i].bytes);
    printf("\"%s\"\n", values[CLICK_FIELDS - 1].bytes);
}

/* Each line has its keys in an order of its own. Some go missing, nest, hold escapes or have a
 * space. */
static void write_irregular_click(long number, long rows)
{
    struct text values[CLICK_FIELDS];
    int order[CLICK_FIELDS] = {0};
    const char *colon = below(2) ? ":" : ": ";
    bool first = true;
    (void)rows;
    make_click(number, values);
    if (!below(4))
        strcpy(values[4].bytes, "/search?q=\\\"caf\\u00e9\\\"\\tmug");
    for (int i = 1; i < CLICK_FIELDS; i++) {
        long other = below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int i = 0; i < CLICK_FIELDS; i++) {
        if (order[i] >= 4 && !below(8))
            continue;
        write_member(values, order[i], first, colon);
        first = false;
        if (!below(32))
            printf(",\"device\"%s{\"os\"%s\"linux\",\"screen\"%s[1920,1080],\"touch\"%sfalse}",
                   colon, colon, colon, colon);
    }
    puts("}");
}

/* Four versions of each order on average, in no order of version. */
static void write_order(long number, long rows)
{
    printf("{\"id\":%ld,", below(rows / 4 + 1));
    printf("\"version\":%ld,\"updated_at\":\"%s\",", below(1000) * rows + number,
           time_text(START + number * 10).bytes);
    printf("\"user\":\"u%05ld\",", below(USERS));
    printf("\"status\":\"%s\",", PICK(statuses));
    printf("\"amount\":%s}\n", amount_text(500).bytes);
}

static void write_rating(long number, long rows)
{
    (void)rows;
    printf("{\"user\":\"u%05ld\",\"valid_from\":\"%s\",", below(USERS),
           time_text(START + number * 50).bytes);
    printf("\"rating\":%s,", amount_text(5).bytes);
    printf("\"tier\":\"t%ld\"}\n", below(5));
}

/* Debezium's envelope for PostgreSQL. One change in ten to a row that exists is a delete. */
static void write_change(long number, long rows)
{
    static bool *exists;
    if (!exists && !(exists = calloc((size_t)rows / 4 + 1, sizeof *exists)))
        abort();
    long id = below(rows / 4 + 1), user = below(USERS);
    const char *op = !exists[id] ? "c" : below(10) ? "u" : "d", *status = PICK(statuses);
    char row[256];
    exists[id] = *op != 'd';
    snprintf(row, sizeof row, "{\"id\":%ld,\"user\":\"u%05ld\",\"status\":\"%s\",\"amount\":%s}",
             id, user, status, amount_text(500).bytes);
    printf("{\"before\":%s,\"after\":%s,", exists[id] ? "null" : row, exists[id] ? row : "null");
    printf("\"source\":{\"connector\":\"postgresql\",\"ts_ms\":%lld,\"db\":\"shop\",\"schema\":"
           "\"public\",\"table\":\"orders\",\"txId\":%ld,\"lsn\":%ld},",
           (long long)(START + number), 500 + number, 4096 + number * 104);
    printf("\"op\":\"%s\",\"ts_ms\":%lld}\n", op, (long long)(START + number + 7));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(long number, long rows);
    } kinds[] = {{"clicks", write_click},
                 {"csv-clicks", write_csv_click},
                 {"irregular-clicks", write_irregular_click},
                 {"orders", write_order},
                 {"ratings", write_rating},
                 {"changes", write_change}};
    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) != 0)
            continue;
        for (long number = 0, rows = strtol(argv[2], NULL, 10); number < rows; number++)
            kinds[i].write(number, rows);
        return fflush(stdout) || ferror(stdout);
    }
    fputs("usage: generate KIND ROWS\n", stderr);
    return 2;
}
