#ifndef SIM_BASE_UTF8_H
#define SIM_BASE_UTF8_H

/*
 * A copy of @text that JSON and XML can both hold: whatever is not valid UTF-8, and each control
 * character but tab and newline, becomes U+FFFD. Release it with free(). NULL without memory.
 */
char *utf8_clean(const char *text);

#endif
