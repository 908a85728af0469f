#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/digits.h"

const char digit_pairs[200] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
    memset(buffer_reserve(buffer, count), byte, count);
    buffer->size += count;
}

/* The digits go straight to their places, last first. A copy of them would wait for each store. */
void buffer_add_integer(struct buffer *buffer, int64_t number)
{
    enum {
        MOST = 20
    };
    if (LIKELY(number >= 0 && number < PAST_EIGHT_DIGITS)) {
        uint64_t digits = eight_digits_of((uint64_t)number);
        size_t zeros = leading_zero_digits(digits, 1);
        digits = (digits | EIGHT_ZEROS) >> zeros * 8;
        memcpy(buffer_reserve(buffer, sizeof digits), &digits, sizeof digits);
        buffer->size += sizeof digits - zeros;
        return;
    }
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t size = 1 + (number < 0);
    for (uint64_t power = 10; rest >= power; power *= 10)
        size++;
    char *start = buffer_reserve(buffer, MOST), *at = start + size;
    buffer->size += size;
    *start = '-';
    for (; rest >= 100; rest /= 100)
        memcpy(at -= 2, digit_pairs + rest % 100 * 2, 2);
    if (rest >= 10)
        memcpy(at - 2, digit_pairs + rest * 2, 2);
    else
        at[-1] = (char)('0' + rest);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_reserve(buffer, size), size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (buffer->size)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

void buffer_release(struct buffer *buffer)
{
    memory_free(buffer->data);
    *buffer = (struct buffer){0};
}
