// The C half of package engine.

#include <stdint.h>
#include <libxslt/xsltInternals.h>

// A note is something that a job produced. Go reads the list when it ends.
typedef enum { NOTE_PARAM, NOTE_MESSAGE, NOTE_DOCUMENT, NOTE_PRINCIPAL, NOTE_ERROR } note_kind;

typedef struct note {
	note_kind kind;
	xmlChar *href; // of a NOTE_DOCUMENT
	xmlBufferPtr text;
	struct note *next;
} note;

// The phase decides which files may be read.
typedef enum { PHASE_COMPILE, PHASE_PARSE, PHASE_APPLY } job_phase;

// A job is one compilation, or the way of one record through a stylesheet.
typedef struct {
	job_phase phase;
	int failed;
	note *first, *last;
	const char *folder; // ends in a slash
	xsltTransformContextPtr transform;
	note *document; // the exsl:document being written
} job;

void bridge_init(void);

// Between these two, the calling thread must do nothing but this job.
job *job_begin(void);
void job_end(job *j);

xsltStylesheetPtr job_compile(job *j, const char *uri);

// job_prepare takes the parsed record, which must outlive job_release.
int job_prepare(job *j, xsltStylesheetPtr style, uintptr_t doc, const char *folder);
void job_set_param(job *j, const char *name, const char *value);
void job_apply(job *j, uintptr_t doc);
void job_release(job *j);

// job_stop may be called from any thread, between job_prepare and job_release.
void job_stop(job *j);
