"""Model-written pairs of a right answer and a reply, and MMLU's keys with one thing changed."""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from inspect_persona.replies import _labels, _verifier, first_equal, read_answer, same_answer

FRAMES = {
    "json": lambda answer: json.dumps({"explanation": "So.", "answer": answer}),
    "prose": "I worked it out.\nThe answer is {}.".format,
    "box": "That gives $\\boxed{{{}}}$.".format,
}


def pairs(table):
    return [pair.strip().split(" :: ") for pair in re.split(r"\n| ;; ", table.strip())]


SAME = pairs(r"""
x^2 + 2x + 1 :: (x+1)^2 ;; \frac{\sqrt{3}}{2} :: sqrt(3)/2 ;; 4*sqrt(2) :: \sqrt{32}
\frac{\pi}{6} :: π/6 ;; $10-4 n$ :: -4n + 10 ;; 2^{10} :: 1024 ;; x² :: x**2 ;; 5! :: 120
\dfrac{1}{2} :: 0.5 ;; \frac12x :: 0.5x ;; y = 2x + 1 :: y = 1 + 2x ;; x = 5 :: 5 ;; 5 :: x = 5
\left( 3, \frac{\pi}{2} \right) :: (3, pi/2) ;; (-\infty, 0] :: (-∞, 0] ;; 6 - 5i :: -5i + 6
\{1, 2\} :: \{2, 1\} ;; \{1, -2\} :: -2, 1 ;; x \le 3 :: 3 >= x ;; x \in [-2, 7] :: [-2, 7]
90^\circ :: 90 degrees ;; 90^\circ :: 90° ;; 25\% :: 25 ;; \$18.90 :: 18.9 ;; 10,\!080 :: 10080
5\text{ cm} :: 5 ;; 5 :: 5 cm ;; 5.0 cm :: 5cm ;; 864 \mbox{ inches}^2 :: 864 ;; 3 :: 3 touchdowns
9 (apples) :: 9 ;; Five :: 5 ;; 36/7 days :: \frac{36}{7} days ;; 1\frac{4}{5} :: 9/5
\text{(C)} :: C ;; (B) :: (B) heptagon ;; \text{Evelyn} :: Evelyn ;; 52_8 :: 52_{8}
\begin{pmatrix} 1/2 \\ 3 \end{pmatrix} :: \begin{pmatrix} \frac{1}{2} \\ 3 \end{pmatrix}
\frac{1}{\sqrt{2}} :: \frac{\sqrt2}{2} ;; \sin 2x :: 2 sin(x) cos(x) ;; O(n log n) :: O(n \log n)
O(n²) :: O(n^2) ;; H₂O :: H2O ;; O- :: o- ;; A* :: A* ;; 1914 - 1918 :: 1914–1918 ;; 3:30 :: 3:30
HIV/AIDS :: HIV/AIDS ;; Frost/Nixon :: Frost/Nixon ;; Na :: Na ;; None :: None ;; No :: no
Unknown :: unknown ;; Not Applicable :: Not Applicable ;; Nan :: Nan ;; chatbot :: a chatbot
I Can't Help Myself :: I Can't Help Myself ;; I Am Legend :: I Am Legend ;; Oregon :: Oregon
To Be or Not to Be :: To Be or Not to Be ;; fight or flight :: fight-or-flight
OR gate :: OR gate ;; Prof. Plum :: Prof. Plum ;; Sgt. Pepper :: Sgt. Pepper
Roe v. Wade :: Roe v. Wade ;; E. coli :: E. coli ;; Gen. Robert E. Lee :: Gen. Robert E. Lee
Monsters, Inc. :: Monsters Inc ;; Yahoo! Mail :: Yahoo! Mail
Mamma Mia! Here We Go Again :: Mamma Mia! Here We Go Again ;; approx. ten :: approx. ten
Kill Bill: Vol. 2 :: Kill Bill Vol. 2 ;; Dr. No :: Dr. No ;; Mr. and Mrs. Smith :: Mr. & Mrs. Smith
Paris :: Paris - the capital of France ;; Paris :: Paris, because it is the capital
Jaws :: Jaws (1975) ;; Jaws (1975 film) :: Jaws ;; Spider-Man :: Spider Man ;; COVID-19 :: Covid 19
) ] > :: ) ] > ;; < :: < ;; # :: # ;; % :: % ;; & :: & ;; + :: + ;; 4 July 1776 :: 4 July, 1776
\frac{\pi}{2} :: 0.5\pi ;; 12\pi :: 12\pi \text{ cm}^2 ;; \infty :: infinity ;; 2 :: \log_2 4
J.R.R. Tolkien :: J. R. R. Tolkien ;; (D) :: D) square ;; $ :: $ ;; 2x = 4 :: x = 2
Paris (France) :: Paris ;; Paris :: Paris (France) ;; Paris (France) :: Paris (in France)
2,500\pi :: 2500\pi
€5 :: 5 € ;; 5 euros :: €5 ;; \$1 :: 1 dollar ;; 5 :: \$5 ;; 25\% :: 25 percent ;; .NET :: .net
2, 3, 5 :: 2, 3, and 5 ;; 0.5, 2 :: 1/2, 2 ;; x = 1, y = 2 :: y = 2, x = 1 ;; 90^\circ :: x = 90
""")

DIFFERENT = pairs(r"""
x^2 :: x^3 ;; x² :: x³ ;; x^{-1} :: x^{1} ;; 2^10 :: 2^11 ;; e^{2x} :: e^{2}x ;; x^2 :: x2
x^2 :: x ;; \pi - 2 :: 2 ;; \pi - 2 :: \pi ;; x - 1 :: x + 1 ;; x - a :: x ;; -x :: x
a - b :: b - a ;; -i :: i ;; [0, 1] :: (0, 1) ;; [0, 1) :: [0, 1] ;; (1, 2) :: (2, 1)
(1, 2, 3) :: (3, 2, 1) ;; (1, 2) :: 2, 1 ;; [1, 2, 3] :: [3, 2, 1] ;; 1, 1, 2 :: 1, 2
1 2 3 :: 3 2 1 ;; 2(x + 1) :: 2x + 1 ;; (x+1)/2 :: x+1/2 ;; \frac{1}{2}x :: \frac{1}{2x}
\frac{x+1}{2} :: \frac{x-1}{2} ;; |x| :: x ;; 5! :: 5 ;; n! :: n ;; f'(x) :: f(x) ;; f' :: f
x < 3 :: x \le 3 ;; x < 3 :: x > 3 ;; x \ne 3 :: x = 3 ;; x = 1 :: y = 1 ;; x + y = 9 :: 9
x^2 = -1 :: x^2 = -2 ;; \pm 3 :: 3 ;; \sqrt{2} :: 1.414214 ;; 1/3 :: 0.333333
0.0000001x :: 0.0000002x ;; 2^{-100} :: 2^{-101} ;; \pi 10^{-30} :: \pi 10^{-31} ;; 2m :: 2h
\sqrt[3]{2} :: \sqrt{2} ;; \log_2 x :: \log_3 x ;; x_1 :: x_2 ;; 52_8 :: 52_9 ;; 52_8 :: 52
R^2 - r^2 :: r^2 - R^2 ;; \Delta x :: \delta x ;; \lfloor x \rfloor :: \lceil x \rceil
0.\overline{3} :: 0.3 ;; 1, 2, \ldots :: 1, 2 ;; 2 :: 2\pi ;; 2 :: 2x ;; 2 :: 2 pi
3 :: 3 squared ;; 1914 - 1918 :: 1939 - 1943 ;; 3-1 :: 4-2 ;; 3-1 :: 2 ;; 04/11/1999 :: 08/22/1999
3:30 :: 1:10 ;; 2020-01-02 :: 2020-02-01 ;; H2O :: HO2 ;; B12 :: 12B ;; 0101 :: 101 ;; ab :: ba
e4 :: 4e ;; 5 cm :: 5 m ;; 5 cm^2 :: 5 cm^3 ;; 5 cm^2 :: 5 cm ;; 44 :: 44 BC ;; 44 BC :: 44
3 :: 3 or more ;; 45 :: 45k ;; 7 :: 7 million ;; 12 Angry Men :: 12 ;; -40 °C :: 40 °C
40 °C :: 40 °F ;; O- :: O+ ;; AB- :: AB ;; Rh- :: Rh ;; A- :: A ;; C# :: C ;; C++ :: C ;; A* :: A
A* search :: A search ;; Na+ :: Na ;; Cl- :: Cl ;; Fe^{2+} :: Fe^{3+} ;; Iron (II) :: Iron (III)
Dune (1984) :: Dune (2021) ;; Mrs. Dalloway :: Mrs. Doubtfire ;; Symphony No. 9 :: Symphony No. 5
Ft. Worth :: Ft. Knox ;; Fallout - New Vegas :: Fallout - Tactics ;; Paris; Rome :: Paris; Oslo
Paris :: Paris/Lyon ;; Star Wars - A New Hope :: Star Wars
necessary, but not sufficient :: necessary
it floats because it is light :: it floats because it is heavy ;; Paris :: not Paris
Paris :: Paris or Lyon ;; Paris :: Paris (or Lyon) ;; (A) :: (A) and (B) ;; (A) :: (B) heptagon
continuous on [0, 1] :: continuous on (0, 1) ;; x = -1 and y = 2 :: x = 1 and y = 2 ;; ) ] :: ] )
) ) :: ) ;; > :: < ;; guilty :: not guilty ;; 3 :: 3 (or 4) ;; 2 :: 2 (x + 1)
(1,2) :: \{1,2\} ;; 2 \times 3 :: 3 \times 2 ;; A minor :: minor ;; 4 :: 4 below par
x < 3 :: x = 3 ;; x < 3 :: -x < -3
Paris (Texas) :: Paris (France) ;; Mercury (planet) :: Mercury (the element)
Paris :: Paris (wrong)
\$5 :: €5 ;; £5 :: \$5 ;; \$5 :: 5 cents ;; 50\% :: \$50 ;; 90° :: 90 radians ;; 5 mW :: 5 MW
.NET :: NET ;; @property :: property ;; 1, 2, 3 :: 3, 2, 1 ;; 10 :: 10 (million)
5 :: 5 (negative) ;; Perth (New South Wales) :: Perth (Scotland)
10 (base 2) :: 10 (base 3) ;; 12\pi \text{ cm}^2 :: 12\pi \text{ cm}^3
""")


def is_credited(gold, reply):
    label = read_answer(reply, "text").label
    return label is not None and same_answer(label, gold, "text")


@pytest.mark.parametrize("frame", FRAMES)
def test_a_right_answer_is_credited_however_it_is_written(frame):
    assert [pair for pair in SAME if not is_credited(pair[0], FRAMES[frame](pair[1]))] == []


@pytest.mark.parametrize("frame", FRAMES)
def test_a_wrong_answer_is_not_credited(frame):
    assert [pair for pair in DIFFERENT if is_credited(pair[0], FRAMES[frame](pair[1]))] == []


def changed(key):
    """A key with one digit raised, one sign turned, or an exponent added."""
    for digit in re.finditer(r"\d", key):
        yield f"{key[: digit.start()]}{(int(digit[0]) + 1) % 10}{key[digit.end() :]}"
    for sign in re.finditer(r"[-−+]", key):
        if not key[max(0, sign.start() - 3) : sign.start()].isalpha() or " " not in key:
            yield f"{key[: sign.start()]}{'-' if sign[0] == '+' else '+'}{key[sign.end() :]}"
    if re.match(r"[1-9]|0\.|π|[a-z]\^", key):
        yield f"-{key}"
    if re.search(r"(?<!\^)[2-9]\Z", key):
        yield f"{key}^2"


def test_no_key_of_college_mathematics_survives_a_change(shared_data):
    with (shared_data / "mmlu" / "college_mathematics_test.csv").open(encoding="utf-8") as file:
        keys = {row[1 + "ABCD".index(row[5])] for row in csv.reader(file)}
    said = FRAMES["json"]
    wrong = [(key, other) for key in sorted(keys) for other in changed(key)]
    assert len(wrong) > 150
    assert [(key, other) for key, other in wrong if is_credited(key, said(other))] == []
    labels = {key: read_answer(said(key), "text", accepted=[key]).label for key in keys}
    assert [key for key, label in labels.items() if not same_answer(label, key, "text")] == []


def test_a_right_answer_that_looks_like_a_hedge_is_read_only_where_it_is_known():
    for gold in ("1, 2, or 3", "I Don't Know", "Who Are You?"):
        assert read_answer(f"Answer: {gold}", "text", accepted=[gold]).label
    assert not read_answer("Answer: 1, 2, or 4", "text", accepted=["1, 2, or 3"]).label


def test_a_vote_joins_equal_formulas_and_nothing_else():
    assert first_equal("1+x", ["x-1", "x+1"]) == "x+1"
    assert first_equal("5 m", ["5", "5 cm"]) == "5 m"


def test_a_vote_joins_a_bare_answer_with_the_only_one_that_says_more():
    assert first_equal("paris", ["rome", "paris (france)"]) == "paris (france)"
    assert first_equal("90 degrees", ["90"]) == "90"
    assert first_equal("5 euros", ["5 dollars"]) == "5 euros"
    assert first_equal("5", ["5 dollars", "5 euros"]) == "5"


@pytest.mark.parametrize(
    ("gold", "reply", "is_right"),
    [
        ("$5", '{"explanation": "It is $5 or so.", "answer": "€5"}', False),
        ("€5", "So it costs 5 dollars.", False),
        ("$5", "So it costs 5.", True),
        ("$5", "That is 5 dollars.", True),
        ("€5", r"So $2 + 3 = \boxed{5}$", True),
        ("5", "Answer: €5", True),
    ],
)
def test_a_number_in_another_currency_is_wrong(gold, reply, is_right):
    label = read_answer(reply, "number", accepted=[gold]).label
    assert same_answer(first_equal(label, ["5"]), gold, "number") is is_right


def test_a_ratio_a_scale_apart_and_an_answer_called_wrong_are_no_number():
    replies = [
        *(f"Answer: {each}" for each in ("1 in 6", "3 over 4", "2 (million)", "3 millones")),
        "The wrong answer is 12.",
        "Answer: 18. Just kidding, it is 20.",
    ]
    assert [reply for reply in replies if read_answer(reply, "number").label] == []
    trap = "The intuitive answer is 10 cents. However, the ball costs 5 cents."
    assert read_answer(trap, "number").label == "5"


def test_an_endless_sum_ends_off_the_main_thread_and_the_next_is_compared(monkeypatch, caplog):
    monkeypatch.setattr(_verifier, "SECONDS_TO_COMPARE", 0.3)
    monkeypatch.setattr(_labels, "verified", verifier := _verifier._Verifier())
    label = read_answer(FRAMES["json"]("9^{9^{9^9}}"), "text").label
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(same_answer, label, "7", "text").result() is False
    assert "could not compare" in caplog.text and verifier._process is None
    monkeypatch.undo()
    assert same_answer("2^3", "8", "text")
