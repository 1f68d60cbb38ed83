#include "fs/render/html.h"

#include "fs/render/table.h"

static const char style[] =
    "body{margin:0;background:#fff;color:#1f2933;font:15px/1.5 Helvetica,Arial,sans-serif}\n"
    "main{max-width:842px;margin:0 auto;padding:24px 16px 40px;overflow-wrap:anywhere}\n"
    "h1{font-size:26px;line-height:1.25;margin:8px 0 2px}\n"
    "h2{font-size:19px;margin:32px 0 12px;padding-bottom:4px;border-bottom:1px solid #dde2e7}\n"
    "h3{font-size:16px;margin:0}\n"
    "main>h3{margin:20px 0 4px}\n"
    "p{margin:8px 0}\n"
    "a{color:#0072b2}nav{display:flex;flex-wrap:wrap;gap:2px 18px;margin:8px 0;font-size:14px}\n"
    ".lead{font-size:17px;font-weight:bold}\n"
    "summary{cursor:pointer}\n"
    ".aside,summary,footer,dt,th{color:#5f6b76;font-size:13px}\n"
    "footer{margin-top:36px;padding-top:8px;border-top:1px solid #dde2e7}\n"
    "code{padding:1px 4px;background:#eef1f4;border-radius:3px}\n"
    "pre,code,.path{font:13px/1.5 Menlo,Consolas,monospace}\n"
    "pre{margin:8px 0;padding:8px 10px;background:#eef1f4;border-radius:4px;white-space:pre-wrap}\n"
    "main>svg{display:block;box-sizing:border-box;max-width:100%;height:auto;margin:16px 0;"
    "border:1px solid #dde2e7;border-radius:6px;break-inside:avoid}\n"
    "section{margin:12px 0;padding:10px 14px;border:1px solid #dde2e7;border-radius:6px;"
    "border-left:5px solid var(--tone);--tone:#5f6b76;--ink:#fff;break-inside:avoid}\n"
    "section>:last-child{margin-bottom:0}\n"
    ".good{--tone:#0072b2}.warning{--tone:#e69f00;--ink:#1f2933}.bad{--tone:#b84a00}\n"
    ".badge{margin-right:6px;padding:2px 8px;border-radius:4px;background:var(--tone);"
    "color:var(--ink);font-size:12px;text-transform:uppercase;vertical-align:1px;"
    "white-space:nowrap;print-color-adjust:exact}\n"
    "dl{display:grid;grid-template-columns:repeat(auto-fill,minmax(180px,1fr));gap:10px 20px}\n"
    "dd{margin:0}.wide{grid-column:1/-1}\n"
    ".scroll{overflow-x:auto}.scroll+.scroll{margin-top:14px}\n"
    ".columns{columns:2 340px;column-gap:36px}\n"
    ".columns>.scroll{margin:0;padding-bottom:14px;break-inside:avoid}\n"
    "table{width:100%;border-collapse:collapse;font-size:14px}\n"
    "th,td{padding:5px 8px;border-bottom:1px solid #dde2e7;text-align:left;vertical-align:top;"
    "white-space:nowrap}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums}\n"
    "td.path,td.prose{white-space:normal;min-width:220px}\n"
    ".bars th,.bars td{padding:3px 8px}.bars .number{position:relative}\n"
    ".bars span{position:absolute;z-index:-1;top:3px;bottom:3px;right:2px;min-width:2px;"
    "print-color-adjust:exact}\n"
    ".read{background:#b3d9f0}.write{background:#f7cbab}.other{background:#dde2e7}\n";

void html_begin(struct out *out, const char *title, const char *subtitle)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'/>\n"
           "<meta http-equiv='Content-Security-Policy' "
           "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\"/>\n"
           "<meta name='viewport' content='width=device-width, initial-scale=1'/>\n"
           "<title>%s</title>\n<style>\n",
           title);
    out_str(out, style);
    markup(out, "</style>\n</head>\n<body>\n<main>\n<h1>%s</h1>\n", title);
    html_aside(out, subtitle);
}

void html_end(struct out *out, const char *footer)
{
    markup(out, "<footer>%s</footer>\n</main>\n</body>\n</html>\n", footer);
}

void html_heading(struct out *out, const char *id, const char *text)
{
    markup(out, "<h2 id='%s'>%s</h2>\n", id, text);
}

void html_subheading(struct out *out, const char *text)
{
    markup(out, "<h3>%s</h3>\n", text);
}

void html_lead(struct out *out, const char *text)
{
    if (text)
        markup(out, "<p class='lead'>%s</p>\n", text);
}

void html_labelled(struct out *out, const char *label, const char *text)
{
    if (text)
        markup(out, "<p><b>%s</b> %s</p>\n", label, text);
}

void html_paragraph(struct out *out, const char *text)
{
    if (text)
        markup(out, "<p>%s</p>\n", text);
}

void html_aside(struct out *out, const char *text)
{
    if (text)
        markup(out, "<p class='aside'>%s</p>\n", text);
}

void html_command(struct out *out, const char *text)
{
    if (text)
        markup(out, "<pre>%s</pre>\n", text);
}

void html_advice(struct out *out, const char *text)
{
    if (!text)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct slice rest = slice_of(text), words, code, after;
    markup(out, "<p><b>What to do:</b> ");
    while (slice_cut(rest, "`", &words, &after) && slice_cut(after, "`", &code, &rest))
        markup(out, "%s<code>%s</code>", slice_dup(&arena, words), slice_dup(&arena, code));
    markup(out, "%s</p>\n", slice_dup(&arena, rest));
}

void html_links(struct out *out, const struct link *links, size_t count)
{
    markup(out, "<nav>");
    for (const struct link *link = links; link < links + count; link++)
        if (link->path)
            markup_link(out, *link);
    markup(out, "</nav>\n");
}

void html_card(struct out *out, enum tone tone, const char *badge, const char *title)
{
    static const char *const classes[] = { "neutral", "good", "warning", "bad" };
    markup(out, "<section class='%s'>\n<h3><span class='badge'>%s</span> %s</h3>\n", classes[tone],
           badge, title);
}

void html_card_end(struct out *out)
{
    markup(out, "</section>\n");
}

void html_fold(struct out *out, const char *summary)
{
    markup(out, "<details>\n<summary>%s</summary>\n", summary);
}

void html_fold_end(struct out *out)
{
    markup(out, "</details>\n");
}

void html_columns(struct out *out)
{
    markup(out, "<div class='columns'>\n");
}

void html_columns_end(struct out *out)
{
    markup(out, "</div>\n");
}

void html_paths(struct out *out, const char *label, const char *const *paths, size_t count)
{
    if (count == 0)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    markup(out, "<dl><div class='wide'><dt>%s</dt>", label);
    for (size_t i = 0; i < count; i++)
        markup(out, "<dd class='path'>%s</dd>", shortened(&arena, paths[i], LONGEST_PATH));
    markup(out, "</div></dl>\n");
}

void html_facts(struct out *out, const struct fact *facts, size_t count)
{
    markup(out, "<dl>\n");
    for (const struct fact *fact = facts; fact < facts + count; fact++) {
        if (fact->value && fact->is_wide)
            markup(out, "<div class='wide'><dt>%s</dt><dd class='path'>%s</dd></div>\n",
                   fact->label, fact->value);
        else if (fact->value)
            markup(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", fact->label, fact->value);
    }
    markup(out, "</dl>\n");
}
