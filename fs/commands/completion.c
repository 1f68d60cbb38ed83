/* Completion for bash: a fixed script, after tables of each command's flags and operands. */
#include "fs/commands/help.h"

static const char script[] =
    "# The names in the tree that begin like the current word, by the site already on the line.\n"
    "_tokiofs_paths() {\n"
    "    local folder=${word%\"${word##*/}\"} site=() i name\n"
    "    for ((i = 2; i + 1 < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} =~ ^(-c|--config|--darshan)$ ]] || continue\n"
    "        name=${COMP_WORDS[i + 1]}\n"
    "        [[ $name != = ]] || name=${COMP_WORDS[i + 2]}\n"
    "        site+=(\"${COMP_WORDS[i]}\" \"${name/#\\~/$HOME}\")\n"
    "    done\n"
    "    while IFS= read -r name; do\n"
    "        [[ $folder$name != \"$word\"* ]] || COMPREPLY+=(\"$folder$name\")\n"
    "    done < <(timeout 3 \"${1/#\\~/$HOME}\" ls \"${site[@]}\" \"${folder:-/}\" 2>/dev/null)\n"
    "    compopt -o nospace -o filenames 2>/dev/null || true\n"
    "}\n"
    "\n"
    "_tokiofs() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local commands topics windows flags='' wanted='' kind\n"
    "    local -A values=()\n"
    "    _tokiofs_grammar \"${COMP_WORDS[1]}\"\n"
    "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ $word != = ]] || word=\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        wanted=COMMAND\n"
    "    elif [[ $before && ${values[$before]:-} ]]; then\n"
    "        wanted=${values[$before]}\n"
    "    elif [[ $word == -* ]]; then\n"
    "        wanted=FLAG\n"
    "    fi\n"
    "    COMPREPLY=()\n"
    "    case $wanted in\n"
    "    COMMAND) kind=(-W \"$commands --help --version\") ;;\n"
    "    FLAG) kind=(-W \"$flags --help\") ;;\n"
    "    *TOPIC*) kind=(-W \"$commands $topics\") ;;\n"
    "    *FILE*) kind=(-f) ;;\n"
    "    *DIR*) kind=(-d) ;;\n"
    "    WHEN) kind=(-W \"$windows\") ;;\n"
    "    *PATH*) _tokiofs_paths \"$1\" && return ;;\n"
    "    *) return 0 ;;\n"
    "    esac\n"
    "    [[ ${kind[0]} == -W ]] || compopt -o filenames 2>/dev/null || true\n"
    "    mapfile -t COMPREPLY < <(compgen \"${kind[@]}\" -- \"$word\")\n"
    "}\n"
    "\n"
    "complete -F _tokiofs tokiofs\n";

static void write_flags(struct out *out, const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        out_printf(out, "        flags+=' --%s'", flags->name);
        if (flags->value)
            out_printf(out, " values[--%s]='%s'", flags->name, flags->value);
        if (flags->value && flags->letter)
            out_printf(out, " values[-%c]='%s'", flags->letter, flags->value);
        out_char(out, '\n');
    }
}

void completion_write_bash(struct out *out)
{
    out_str(out,
            "# The output of `tokiofs help completion`.\n\n_tokiofs_grammar() {\n    commands='");
    for (size_t i = 0; commands[i]; i++)
        out_printf(out, "%s%s", i ? " " : "", commands[i]->name);
    out_str(out, "'\n    topics='");
    for (size_t i = 0; help_topics[i].name; i++)
        out_printf(out, "%s%s", i ? " " : "", help_topics[i].name);
    out_str(out, "'\n    windows='");
    for (size_t i = 0; when_aliases[i].name; i++)
        out_printf(out, "%s%s", i ? " " : "", when_aliases[i].name);
    out_str(out, "'\n    case $1 in\n");
    for (size_t i = 0; commands[i]; i++) {
        out_printf(out, "    %s)\n        wanted='%s'\n", commands[i]->name, commands[i]->operands);
        write_flags(out, commands[i]->needs_no_site ? NULL : site_flags);
        write_flags(out, commands[i]->flags);
        out_str(out, "        ;;\n");
    }
    out_str(out, "    esac\n}\n\n");
    out_str(out, script);
}
