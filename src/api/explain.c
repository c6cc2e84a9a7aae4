#include "api/explain.h"

#include "api/report.h"
#include "io/path.h"

static const char *use_of(const vb_question *question, const vb_route *route, size_t segment)
{
    const char *problem = question->view->survey.segments[segment].problem.text;
    if (problem)
        return problem;
    for (size_t i = 0; i < route->probes.count; i++) {
        for (size_t j = 0; j < route->probes.items[i].segments.count; j++) {
            if (route->probes.items[i].segments.items[j] == segment)
                return "probed";
        }
    }
    return question->scope->parts[segment].allowed_count ? "scanned" : "skipped";
}

static json_t *list_segments(const vb_question *question, const vb_route *route)
{
    json_t *segments = json_array();
    for (size_t i = 0; i < question->view->survey.segment_count; i++) {
        const vb_segment_entry *entry = &question->view->survey.segments[i].entry;
        segments = vb_json_push(
            segments,
            json_pack("{ss ss? so so so ss}", "segment", vb_path_name(vb_segment_name(entry)),
                      "partition", entry->partition, "files", vb_report_count(entry->served_files),
                      "rows", vb_report_count(entry->rows), "matching_rows",
                      vb_report_count((int64_t)question->scope->parts[i].allowed_count), "use",
                      use_of(question, route, i)));
    }
    return segments;
}

static json_t *list_scans(const vb_question *question, const vb_route *route)
{
    json_t *files = json_array();
    for (size_t i = 0; i < route->scans.count; i++) {
        const vb_scanned_file *scan = &route->scans.items[i];
        files = vb_json_push(
            files,
            json_pack("{ss so ss}", "file", question->view->plan->files[scan->file].data->path,
                      "matching_rows", vb_report_count(question->scope->files[scan->file].count),
                      "reason", scan->cause));
    }
    return files;
}

static json_t *list_work(const vb_search_work *effort)
{
    return json_pack("{so so so so}", "cells_probed", vb_report_count(effort->cells_probed),
                     "codes_scanned", vb_report_count(effort->codes_scanned), "rows_refined",
                     vb_report_count(effort->rows_refined), "rows_verified",
                     vb_report_count(effort->rows_verified));
}

static json_t *microseconds(int64_t nanoseconds)
{
    return json_integer((nanoseconds + 500) / 1000);
}

static json_t *list_times(const vb_search_work *effort, const vb_search_times *times)
{
    return json_pack("{so so so so so so}", "plan", microseconds(times->planned - times->started),
                     "probe", microseconds(effort->probe_ns), "verify",
                     microseconds(effort->verify_ns), "scan", microseconds(effort->scan_ns),
                     "fetch", microseconds(times->fetched - times->searched), "total",
                     microseconds(times->fetched - times->started));
}

/* Leaves out all that depends on rows beyond the scope. */
static json_t *restrict_report(json_t *report)
{
    json_t *plan = json_object_get(report, "plan");
    json_object_del(plan, "files");
    json_object_del(plan, "rows");
    json_t *rest =
        json_pack("{sO sO}", "plan", plan, "microseconds", json_object_get(report, "microseconds"));
    json_decref(report);
    return rest;
}

vb_status vb_explain(vb_hits *hits, const vb_question *question, const vb_answer *answer,
                     const vb_search_times *times, bool is_restricted, vb_error *error)
{
    const vb_view *view = question->view;
    json_t *plan = json_pack("{ss ss so so sf so so so}", "column", view->definition.field->name,
                             "metric", vb_metric_name(view->definition.metric), "queries",
                             vb_report_count((int64_t)question->query_count), "k",
                             vb_report_count((int64_t)answer->nearest.k), "recall",
                             answer->route.probes.count ? question->recall : 1.0, "files",
                             vb_report_count((int64_t)view->plan->file_count), "rows",
                             vb_report_count(view->plan->row_count), "matching_rows",
                             vb_report_count(question->scope->rows));
    json_t *report = json_pack(
        "{so so so so so}", "plan", plan, "segments", list_segments(question, &answer->route),
        "scanned_files", list_scans(question, &answer->route), "work", list_work(&answer->effort),
        "microseconds", list_times(&answer->effort, times));
    char *text;
    VB_TRY(vb_report_deliver(&text, is_restricted ? restrict_report(report) : report, error));
    VB_TRY_ALLOC(vb_arena_defer(&hits->batch->arena, vb_free, text), error);
    hits->info.explanation = text;
    return VB_OK;
}
