#include "follow/kafka/rdkafka.h"

#include "base/libraries/library.h"

#define AS_ROW(name) {"rd_kafka_" #name, &rdkafka.name},

struct rdkafka rdkafka;

bool rdkafka_load(struct error *error)
{
    static const struct library_function functions[] = {EACH_RDKAFKA_FUNCTION(AS_ROW){0}};
    static struct library library = {
        .file = "librdkafka.so.1", .package = "librdkafka1", .functions = functions};
    return library_load(&library, error);
}
