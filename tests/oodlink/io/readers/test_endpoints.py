"""Tables in which the first two columns, or the first row, are not what they seem."""

import pytest

from oodlink import InputError, OodlinkWarning, read_graph
from oodlink.io.readers.pair_lists import read_pairs

NUMBERS = [(1, 2), (2, 3), (1, 3), (3, 4), (4, 2)]
PEOPLE = "Ann,Bob/Bob,Cy/Ann,Cy"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text.replace("/", "\n"))
        return tmp_path / "table.csv"

    return save


def behind_ids(header, step=7):
    return "/".join([header, *(f"{101 + step * k},{i},{j}" for k, (i, j) in enumerate(NUMBERS))])


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        (behind_ids("id,node1,node2"), "1 2 3 4"),
        (behind_ids("t,i,j"), "1 2 3 4"),
        (behind_ids("#Interaction ID,Gene Interactor A,Gene Interactor B"), "1 2 3 4"),
        ("gene_a,label_a,gene_b,label_b/1,x,2,y/2,y,3,z", "1 2 3"),
        (f"V1,V2/{PEOPLE}", "Cy Ann Bob"),
        ("drug,relation,disease/a,treats,x/b,causes,x", "a b x"),
        ("interaction_id,drug,gene/EBI-7,a,x/EBI-3,b,x", "a b x"),
        ("source_type,source_id,target_type,target_id/drug,a,gene,x/gene,x,gene,y", "a x y"),
        ("node1_type,node1,node2_type,node2/drug,a,gene,x/gene,x,gene,y", "a x y"),
        ("source_type,target_type,count/a,x,3/b,x,4", "a b x"),
        ("plant,pollinator,site/a,x,s/a,y,t/b,x,u/b,z,v", "a b x y z"),
        ('"","V1","V2"/"1","Ann","Bob"/"2","Bob","Cy"/"3","Ann","Cy"', "Cy Ann Bob"),
    ],
)
def test_the_header_settles_it(saved, text, nodes):
    assert read_graph(saved(text)).names.tolist() == nodes.split()


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (behind_ids(""), "--columns 2,3"),
        ("id,user_id,movie_id,rating/1,1,50,5/2,1,60,3/3,2,50,4/4,3,70,1", "--columns 2,3"),
        ("drug_id,drug_name,target_id,target_name/D1,asa,P1,COX1/D1,asa,P2,COX2", "--columns 1,3"),
        ("D1,asa,P1/D1,asa,P2/D2,ibu,P1/D2,ibu,P3", "--columns 1,3"),
        ("employee,company,from,to/Ann,Acme,2001,2005/Bob,Acme,2003,2009", "--columns 1,2"),
        ("a,treats,x/b,treats,y/c,causes,x/a,treats,z", "--columns 1,3"),
        ("1,0,2/2,0,3/3,1,4/4,1,5/5,0,6/7,1,1/1,1,7", "--columns 1,3"),
        ("drug,action,entrez/a,binds,17/b,binds,52/c,blocks,17/a,binds,90", "--columns 1,3"),
        ("I-08,a,x/I-09,a,y/I-10,b,x", "--columns 2,3"),
        ("drug,target,source/a,x,db/b,y,db/c,x,db/d,z,paper", "--columns 1,2"),
        ("index,name/0,a/1,b/2,c", "numbers the rows"),
        ("(1, 2)/(2, 3)/(1, 3)", "brackets"),
        ("plant,bee,fly,moth/rose,3,0,2/lily,0,5,1/daisy,12,0,0/mint,4,2,0", "--format adjacency"),
    ],
)
def test_a_doubt_names_the_option(saved, text, fix):
    with pytest.raises(InputError, match=fix):
        read_graph(saved(text))


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ('drug,target/asa,"P1, P2, P3, P4"/ibu,P1', "separator"),
        (f"Doer,Done/{PEOPLE}", "use --header"),
        ("drug,target/asa,COX1|COX2/ibu,COX1", "separator"),
    ],
)
def test_a_small_doubt_is_a_warning(saved, text, doubt):
    with pytest.warns(OodlinkWarning, match=doubt):
        read_graph(saved(text))


def test_a_row_number_that_is_also_a_name_is_no_endpoint(saved):
    graph = read_graph([(k, k + 1) for k in range(99)])
    pairs = read_pairs(saved("pair,node1,node2/0,10,20/1,30,40/2,50,60"), graph)
    assert pairs.tolist() == [[10, 20], [30, 40], [50, 60]]


def test_pairs_in_a_bipartite_graph_cross_its_sides():
    graph = read_graph([(1, 1), (1, 2), (2, 2), (8, 2), (9, 1)], bipartite=True)
    with pytest.warns(OodlinkWarning, match="both sides"):
        read_pairs([(2, 1)], graph)
    with pytest.raises(InputError, match="two nodes of one side"):
        read_pairs([(8, 9)], graph)
