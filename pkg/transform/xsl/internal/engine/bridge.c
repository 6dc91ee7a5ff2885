// libxml2 and libxslt report and read through process-wide hooks. The hooks
// here find their job through a thread-local pointer.

#include "bridge.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <libexslt/exslt.h>
#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <libxslt/documents.h>
#include <libxslt/imports.h>
#include <libxslt/templates.h>
#include <libxslt/transform.h>
#include <libxslt/variables.h>
#include <libxslt/xsltutils.h>

// libxml2 2.12 made the argument of an error handler const.
#if LIBXML_VERSION >= 21200
typedef const xmlError *error_ptr;
#else
typedef xmlError *error_ptr;
#endif

// Longer messages are cut.
#define MAX_MESSAGE 4096

static __thread job *current;
static xmlExternalEntityLoader other_entity_loader;
static xsltDocLoaderFunc default_document_loader;

static note *add_note(job *j, note_kind kind) {
	note *n = calloc(1, sizeof *n);
	if (n == NULL || (n->text = xmlBufferCreateSize(64)) == NULL)
		abort(); // as Go does when memory runs out
	xmlBufferSetAllocationScheme(n->text, XML_BUFFER_ALLOC_DOUBLEIT);
	n->kind = kind;
	*(j->last ? &j->last->next : &j->first) = n;
	return j->last = n;
}

static void add_formatted(job *j, note_kind kind, const char *format, va_list args) {
	char text[MAX_MESSAGE];
	vsnprintf(text, sizeof text, format, args);
	xmlBufferCCat(add_note(j, kind)->text, text);
}

// fail keeps the first cause only: the rest follow from it.
static void fail(job *j, const char *format, ...) {
	if (j->failed)
		return;
	j->failed = 1;
	va_list args;
	va_start(args, format);
	add_formatted(j, NOTE_ERROR, format, args);
	va_end(args);
}

static void on_diagnostic(void *unused, const char *format, ...) {
	if (current == NULL || current->failed)
		return;
	va_list args;
	va_start(args, format);
	add_formatted(current, NOTE_ERROR, format, args);
	va_end(args);
	// libxslt only warns of an instruction that it does not know, and then skips it.
	if (current->phase == PHASE_COMPILE && xmlStrstr(xmlBufferContent(current->last->text), BAD_CAST "unknown xsl:"))
		current->failed = 1;
}

// xsl:message shares this channel with errors, which change the state first.
static void on_transform_report(void *data, const char *format, ...) {
	job *j = data;
	if (j->failed || strcmp(format, "\n") == 0)
		return;
	va_list args;
	va_start(args, format);
	add_formatted(j, j->transform->state == XSLT_STATE_OK ? NOTE_MESSAGE : NOTE_ERROR, format, args);
	va_end(args);
}

static void on_xml_error(void *data, error_ptr e) {
	job *j = data;
	if (e->domain == XML_FROM_XPATH) {
		on_diagnostic(NULL, "%s", e->message); // libxslt adds the place
		return;
	}
	int is_harmless = e->level < XML_ERR_ERROR || e->code == XML_WAR_NS_URI ||
		e->domain == XML_FROM_VALID || e->domain == XML_FROM_DTD;
	// With an unread DTD, libxml2 would drop an unknown entity and carry on.
	if (is_harmless && e->code != XML_WAR_UNDECLARED_ENTITY)
		return;
	if (e->file != NULL)
		fail(j, "file %s line %d: %s", e->file, e->line, e->message);
	else
		fail(j, "line %d: %s", e->line, e->message);
}

// local_path returns the real path of an existing local file, to be freed.
static char *local_path(const char *url) {
	xmlURIPtr uri = xmlParseURI(url);
	char *path = NULL;
	if (uri != NULL && uri->path != NULL && (uri->server == NULL || uri->server[0] == '\0') &&
	    (uri->scheme == NULL || strcmp(uri->scheme, "file") == 0))
		path = realpath(uri->path, NULL);
	xmlFreeURI(uri);
	return path;
}

// Every read passes through here: includes, document(), DTDs and entities.
static xmlParserInputPtr load_entity(const char *url, const char *id, xmlParserCtxtPtr parser) {
	job *j = current;
	if (j == NULL)
		return other_entity_loader(url, id, parser);
	if (url == NULL)
		url = "";
	int is_dtd = parser != NULL && parser->inSubset != 0;
	if (j->phase == PHASE_PARSE) {
		if (!is_dtd)
			fail(j, "the external entity %s is refused", url);
		return NULL;
	}
	char *path = local_path(url);
	xmlParserInputPtr input = NULL;
	if (path != NULL && (j->phase == PHASE_COMPILE || strncmp(path, j->folder, strlen(j->folder)) == 0))
		input = xmlNewInputFromFile(parser, path);
	free(path);
	if (input != NULL) {
		// Relative references start from the name as written, not from a link's target.
		xmlFree((char *)input->filename);
		input->filename = xmlMemStrdup(url);
	} else if (!is_dtd) {
		fail(j, "cannot read %s: it is not a %s", url,
		     j->phase == PHASE_COMPILE ? "local file" : "file under the stylesheet's folder");
	}
	return input;
}

// libxslt would run a later version as if it were 1.0, with wrong results.
static void check_version(job *j, xmlDocPtr doc) {
	xmlNodePtr root = xmlDocGetRootElement(doc);
	if (root == NULL)
		return;
	xmlChar *version = xmlGetNsProp(root, BAD_CAST "version", IS_XSLT_ELEM(root) ? NULL : XSLT_NAMESPACE);
	if (version != NULL && xmlXPathStringEvalNumber(version) >= 2)
		fail(j, "file %s line %ld: this is XSLT %s, and only XSLT 1.0 with EXSLT is supported",
		     doc->URL, xmlGetLineNo(root), version);
	xmlFree(version);
}

static xmlDocPtr load_document(const xmlChar *uri, xmlDictPtr dict, int options, void *data, xsltLoadType type) {
	xmlDocPtr doc = default_document_loader(uri, dict, options, data, type);
	if (doc != NULL && current != NULL && type != XSLT_LOAD_DOCUMENT)
		check_version(current, doc);
	return doc;
}

static xmlOutputBufferPtr open_output(const char *uri, xmlCharEncodingHandlerPtr encoder, int compression) {
	return current->document ? xmlOutputBufferCreateBuffer(current->document->text, encoder) : NULL;
}

// write_document stands in for exsl:document, to learn its href as written.
static void write_document(xsltTransformContextPtr transform, xmlNodePtr node, xmlNodePtr inst, xsltElemPreCompPtr comp) {
	job *j = current;
	xmlChar *href = NULL;
	// libxslt's other output elements can append to a file directly.
	if (xmlStrEqual(inst->name, BAD_CAST "document"))
		href = xsltEvalAttrValueTemplate(transform, inst, BAD_CAST "href", NULL);
	if (href == NULL) {
		xsltTransformError(transform, NULL, inst, "use exsl:document with an href for several results\n");
		return;
	}
	note *outer = j->document;
	j->document = add_note(j, NOTE_DOCUMENT);
	j->document->href = href;
	xsltDocumentElem(transform, node, inst, comp);
	j->document = outer;
}

static void capture_documents(xsltStylesheetPtr style) {
	for (xsltElemPreCompPtr comp = style->preComps; comp != NULL; comp = comp->next) {
		if (comp->type != XSLT_FUNC_DOCUMENT)
			continue;
		comp->func = write_document;
		// With a fixed name, libxslt does not insist that the href is a URI.
		((xsltStylePreCompPtr)comp)->filename = BAD_CAST "result";
	}
}

static void list_params(job *j, xsltStylesheetPtr style) {
	for (xsltStackElemPtr v = style->variables; v != NULL; v = v->next)
		if (v->nameURI == NULL && v->comp != NULL && v->comp->type == XSLT_FUNC_PARAM)
			xmlBufferCat(add_note(j, NOTE_PARAM)->text, v->name);
}

void bridge_init(void) {
	xmlInitParser();
	xsltInit();
	exsltRegisterAll();
	other_entity_loader = xmlGetExternalEntityLoader();
	xmlSetExternalEntityLoader(load_entity);
	default_document_loader = xsltDocDefaultLoader;
	xsltSetLoaderFunc(load_document);
	xsltSetGenericErrorFunc(NULL, on_diagnostic);
}

job *job_begin(void) {
	job *j = calloc(1, sizeof *j);
	if (j == NULL)
		abort();
	j->phase = PHASE_PARSE;
	// libxml2 keeps these three for each thread.
	xmlSetStructuredErrorFunc(j, on_xml_error);
	xmlSetGenericErrorFunc(NULL, on_diagnostic);
	xmlOutputBufferCreateFilenameDefault(open_output);
	return current = j;
}

void job_end(job *j) {
	current = NULL;
	xmlSetStructuredErrorFunc(NULL, NULL);
	xmlSetGenericErrorFunc(NULL, NULL);
	xmlOutputBufferCreateFilenameDefault(NULL);
	xmlResetLastError();
	for (note *n = j->first, *next; n != NULL; n = next) {
		next = n->next;
		xmlFree(n->href);
		xmlBufferFree(n->text);
		free(n);
	}
	free(j);
}

xsltStylesheetPtr job_compile(job *j, const char *uri) {
	j->phase = PHASE_COMPILE;
	xsltStylesheetPtr style = xsltParseStylesheetFile(BAD_CAST uri);
	if (style == NULL || style->errors > 0 || j->failed) {
		xsltFreeStylesheet(style);
		return NULL;
	}
	for (xsltStylesheetPtr s = style; s != NULL; s = xsltNextImport(s)) {
		capture_documents(s);
		list_params(j, s);
	}
	return style;
}

int job_prepare(job *j, xsltStylesheetPtr style, uintptr_t doc, const char *folder) {
	j->phase = PHASE_APPLY;
	j->folder = folder;
	j->transform = xsltNewTransformContext(style, (xmlDocPtr)doc);
	if (j->transform == NULL)
		return 0;
	xsltSetTransformErrorFunc(j->transform, j, on_transform_report);
	// Operations are counted only under a limit, which job_stop then lowers.
	j->transform->opLimit = j->transform->xpathCtxt->opLimit = ULONG_MAX;
	return 1;
}

void job_set_param(job *j, const char *name, const char *value) {
	xsltQuoteOneUserParam(j->transform, BAD_CAST name, BAD_CAST value);
}

void job_apply(job *j, uintptr_t doc) {
	xsltStylesheetPtr style = j->transform->style;
	xmlDocPtr result = xsltApplyStylesheetUser(style, (xmlDocPtr)doc, NULL, NULL, NULL, j->transform);
	xmlChar *text = NULL;
	int size = 0;
	if (result == NULL || j->transform->state != XSLT_STATE_OK || xsltSaveResultToString(&text, &size, result, style) < 0)
		j->failed = 1;
	else if (size > 0 && xmlBufferAdd(add_note(j, NOTE_PRINCIPAL)->text, text, size) != 0)
		fail(j, "the result is too large");
	xmlFree(text);
	xmlFreeDoc(result);
}

void job_release(job *j) {
	xsltFreeTransformContext(j->transform);
	j->transform = NULL;
}

void job_stop(job *j) {
	__atomic_store_n(&j->transform->opLimit, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&j->transform->xpathCtxt->opLimit, 1, __ATOMIC_RELAXED);
}
