// Serves the timing requests of peer_test.go with libxslt.
#include <libexslt/exslt.h>
#include <libxml/parser.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct record {
  char *bytes;
  long size;
};

static double seconds(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

static struct record load(const char *path) {
  FILE *f = fopen(path, "rb");
  if (!f || fseek(f, 0, SEEK_END)) exit(1);
  struct record r = {.size = ftell(f)};
  rewind(f);
  r.bytes = malloc(r.size);
  if (fread(r.bytes, r.size, 1, f) != 1) exit(1);
  fclose(f);
  return r;
}

static int transform(xsltStylesheetPtr sheet, struct record r) {
  xmlDocPtr in = xmlReadMemory(r.bytes, r.size, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_COMPACT);
  xmlDocPtr out = in ? xsltApplyStylesheet(sheet, in, NULL) : NULL;
  xmlChar *text = NULL;
  int size, done = out && xsltSaveResultToString(&text, &size, out, sheet) == 0;
  xmlFree(text);
  xmlFreeDoc(out);
  xmlFreeDoc(in);
  return done;
}

// Returns records per CPU-second, or 0 if one of them fails.
static double rate(xsltStylesheetPtr sheet, struct record *records, int n, double duration) {
  double count = 0, before = seconds(CLOCK_PROCESS_CPUTIME_ID), end = seconds(CLOCK_MONOTONIC) + duration;
  do {
    for (int i = 0; i < n; i++, count++) {
      if (!transform(sheet, records[i])) return 0;
    }
  } while (seconds(CLOCK_MONOTONIC) < end);
  return count / (seconds(CLOCK_PROCESS_CPUTIME_ID) - before);
}

static void ignore(void *context, const char *format, ...) {}

int main(void) {
  exsltRegisterAll();
  xmlSetExternalEntityLoader(xmlNoNetExternalEntityLoader);
  xmlSetGenericErrorFunc(NULL, ignore);
  xsltSetGenericErrorFunc(NULL, ignore);
  char *request = NULL, answer[32];
  for (size_t room = 0; getline(&request, &room, stdin) > 0;) {
    double duration = atof(strtok(request, "\t")) / 1000;
    xsltStylesheetPtr sheet = xsltParseStylesheetFile((xmlChar *)strtok(NULL, "\t"));
    struct record *records = NULL;
    int n = 0;
    for (char *path; (path = strtok(NULL, "\t\n"));) {
      records = realloc(records, (n + 1) * sizeof *records);
      records[n++] = load(path);
    }
    int size = snprintf(answer, sizeof answer, "%g", sheet ? rate(sheet, records, n, duration) : 0);
    printf("%d rate\n%s0 end\n", size, answer);
    fflush(stdout);
    while (n > 0) free(records[--n].bytes);
    free(records);
    xsltFreeStylesheet(sheet);
  }
}
